// The exact signed distance to closed curves of straight segments: polygons, glyphs and traced masks.
#pragma once

#include <array>
#include <vector>

#include "expr/function.h"
#include "expr/shader.h"

namespace shadecast::sdf {

using Segment = std::array<float, 4>;  // x and y of its start, then of its end

struct SegmentTreeView;

// Segments in a tree of capsules, which hug a curve far more closely than boxes do.
struct SegmentTree {
  static constexpr int kStackSize = 32;  // of a traversal

  struct Line {
    float x, y, dx, dy, per_square;  // its start, its direction and 1 / its length squared
    float end_y;                     // y + dy without the rounding
  };
  struct Branch {
    Line spine;
    float radius;
    float bottom, top, right;
    float split;     // between the children, the lower of which is the next branch
    int axis;        // of the split
    int upper;       // the other child; 0 in a leaf
    int begin, end;  // in `lines`
  };

  std::vector<Line> lines;
  std::vector<Branch> branches;
  std::array<float, 4> bounds;  // left, bottom, right, top
  // For each cell of a grid over the bounds, a line that is near it. Searches start from there.
  std::vector<int> hints{0};
  int columns = 1, rows = 1;

  SegmentTreeView get_view() const;
};

// A SegmentTree as the search reads it.
struct SegmentTreeView {
  const float* lines;  // the members of each Line in turn
  const SegmentTree::Branch* branches;
  const int32_t* hints;
  std::array<float, 4> bounds;
  std::array<int32_t, 2> cell_counts;  // of the hints
  std::array<float, 2> cells_per_unit;
  float rounding_error;  // of a distance
};

class Outline final : public expr::Lookup, public expr::Exportable {
 public:
  static constexpr size_t kMostSegments = size_t{1} << 21;

  // The segments come in any order. They form closed curves that do not cross, with the inside on their left.
  explicit Outline(std::vector<Segment> segments);

  const std::vector<Segment>& segments() const { return segments_; }
  const std::array<float, 4>& bounds() const { return tree_.bounds; }

  void sample(const Column<float>* in, Column<float>* out, Column<float>* partials, int count) const override;
  std::string shader(expr::Language language, const std::string& name) const override;

  bool can_emit(expr::codegen::Target target) const override;
  std::string get_structure() const override { return "outline"; }
  size_t get_sample_record_size() const override { return sizeof(SegmentTreeView); }
  void write_sample_record(const Owner& owner, expr::codegen::DataWriter& writer) const override;
  EmittedValues emit_sample(const expr::codegen::Address& record, const EmittedValues& in,
                            EmittedValues* partials) const override;

 private:
  std::vector<Segment> segments_;
  SegmentTree tree_;
};

// The signed distance of each point, the index of its nearest line and, unless null, its gradient.
void find_nearest(const SegmentTree& tree, const Column<float>* points, int count, Column<float>& distance,
                  Column<float>& line, Column<float>* gradient);

// Around where an image, with row 0 on top, exceeds `threshold`. Pixels are one unit wide, y is up, and the
// origin is the centre of the image.
std::vector<Segment> trace_mask(const float* pixels, int width, int height, float threshold);

}  // namespace shadecast::sdf
