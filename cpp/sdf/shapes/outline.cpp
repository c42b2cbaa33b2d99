#include "sdf/shapes/outline.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "base/threads.h"

namespace shadecast::sdf {
namespace {

using Line = SegmentTree::Line;

void check_count(size_t count) {
  if (count > Outline::kMostSegments) {
    throw std::invalid_argument(
        "an outline may have at most 2,097,152 segments: simplify it or shrink the image");
  }
}

Line line_of(const Segment& segment) {
  const auto [x, y, end_x, end_y] = segment;
  const float dx = end_x - x, dy = end_y - y;
  return {x, y, dx, dy, 1 / std::max(dx * dx + dy * dy, 1e-36F), end_y};
}

// From the nearest point of a line to (x, y).
std::array<float, 2> offset_from(const Line& line, float x, float y) {
  const float u = x - line.x, v = y - line.y;
  const float t = std::clamp((u * line.dx + v * line.dy) * line.per_square, 0.0F, 1.0F);
  return {u - t * line.dx, v - t * line.dy};
}

std::array<float, 4> bounds_of(std::span<const Segment> segments) {
  constexpr float kFar = std::numeric_limits<float>::infinity();
  std::array bounds{kFar, kFar, -kFar, -kFar};
  for (const Segment& segment : segments) {
    for (int i = 0; i < 4; ++i) {
      bounds[i % 2] = std::min(bounds[i % 2], segment[i]);
      bounds[2 + i % 2] = std::max(bounds[2 + i % 2], segment[i]);
    }
  }
  return bounds;
}

// Halves `own` along its longer side, so the depth stays below 22.
void grow(SegmentTree& tree, std::span<Segment> own) {
  constexpr size_t kLeafSize = 4;
  if (own.size() > 4096) checkpoint();
  const std::array box = bounds_of(own);
  const int axis = box[3] - box[1] > box[2] - box[0] ? 1 : 0;
  Segment ends{};  // of the spine: the two outermost points
  for (const Segment& segment : own) {
    for (int i = 0; i < 4; i += 2) {
      for (int side = 0; side < 4; side += 2) {
        if (segment[i + axis] == box[side + axis]) std::copy_n(&segment[i], 2, &ends[side]);
      }
    }
  }
  SegmentTree::Branch branch{
      line_of(ends), 0, box[1], box[3], box[2], 0, axis, 0, static_cast<int>(tree.lines.size()), 0};
  for (const Segment& segment : own) {
    for (int i = 0; i < 4; i += 2) {
      const auto [u, v] = offset_from(branch.spine, segment[i], segment[i + 1]);
      branch.radius = std::max(branch.radius, std::sqrt(u * u + v * v));
    }
  }
  const size_t index = tree.branches.size(), half = own.size() / 2;
  tree.branches.emplace_back();
  if (own.size() <= kLeafSize) {
    for (const Segment& segment : own) tree.lines.push_back(line_of(segment));
  } else {
    const auto middle = [&](const Segment& segment) { return (segment[axis] + segment[2 + axis]) / 2; };
    std::ranges::nth_element(own, own.begin() + static_cast<ptrdiff_t>(half), {}, middle);
    branch.split = middle(own[half]);
    grow(tree, own.first(half));
    branch.upper = static_cast<int>(tree.branches.size());
    grow(tree, own.subspan(half));
  }
  branch.end = static_cast<int>(tree.lines.size());
  tree.branches[index] = branch;
}

void add_hints(SegmentTree& tree) {
  const float left = tree.bounds[0], bottom = tree.bounds[1];
  const float width = tree.bounds[2] - left, height = tree.bounds[3] - bottom;
  const double cells = std::min(static_cast<double>(tree.lines.size()), 65536.0);
  const int columns = static_cast<int>(std::fmin(std::ceil(std::sqrt(cells * width / height)), cells)) | 1;
  const int rows = static_cast<int>(cells) / columns | 1;
  std::vector<int> hints(static_cast<size_t>(columns) * rows);
  parallel_for(std::ssize(hints), kBatch, [&](int64_t begin, int64_t end) {
    std::array<Column<float>, 2> centres{};
    Column<float> distance, line;
    const auto count = static_cast<int>(end - begin);
    for (int i = 0; i < count; ++i) {
      const auto [row, column] = std::div(static_cast<int>(begin) + i, columns);
      centres[0][i] = left + (column + 0.5F) * width / columns;
      centres[1][i] = bottom + (row + 0.5F) * height / rows;
    }
    find_nearest(tree, centres.data(), count, distance, line, nullptr);
    std::copy_n(line.begin(), count, hints.begin() + begin);
  });
  tree.hints = std::move(hints);
  tree.columns = columns;
  tree.rows = rows;
}

}  // namespace

SegmentTreeView SegmentTree::get_view() const {
  return {&lines.front().x,
          branches.data(),
          hints.data(),
          bounds,
          {columns, rows},
          {static_cast<float>(columns) / (bounds[2] - bounds[0]),
           static_cast<float>(rows) / (bounds[3] - bounds[1])},
          2e-6F * std::max({-bounds[0], -bounds[1], bounds[2], bounds[3]})};
}

Outline::Outline(std::vector<Segment> segments) : Lookup(2, 1, 1), segments_(std::move(segments)) {
  std::erase_if(segments_, [](const Segment& each) { return each[0] == each[2] && each[1] == each[3]; });
  check_count(segments_.size());
  if (segments_.size() < 3) throw std::invalid_argument("an outline needs at least 3 segments");
  for (const Segment& segment : segments_) {
    if (!std::ranges::all_of(segment, [](float each) { return std::abs(each) < 1e15F; })) {
      throw std::invalid_argument("an outline's coordinates must be finite and below 1e15");
    }
  }
  std::vector<Segment> sorted = segments_;
  tree_.bounds = bounds_of(sorted);
  grow(tree_, sorted);
  add_hints(tree_);
}

void Outline::sample(const Column<float>* in, Column<float>* out, Column<float>* partials, int count) const {
  Column<float> nearest;
  find_nearest(tree_, in, count, out[0], nearest, partials);
}

std::string Outline::shader(expr::Language language, const std::string& name) const {
  constexpr size_t kMostInShader = 4096;  // the size of Direct3D's table of constants
  if (segments_.size() > kMostInShader) {
    throw std::invalid_argument("a shader can hold an outline of at most 4,096 segments, got " +
                                std::to_string(segments_.size()));
  }
  const bool glsl = language == expr::Language::kGlsl;
  const std::string two = vector_type(language, 2), four = vector_type(language, 4);
  const std::string table = name + "_segments", count = std::to_string(segments_.size());
  std::string text = (glsl ? "const " : "static const ") + four + " " + table + "[" + count + "] = ";
  text += glsl ? four + "[](" : "{";
  for (const Segment& segment : segments_) {
    text += "\n    " + four;
    for (int i = 0; i < 4; ++i) text += (i == 0 ? "(" : ", ") + literal(language, segment[i]);
    text += &segment == &segments_.back() ? ")" : "),";
  }
  return text + (glsl ? ");" : "};") + "\n\nfloat " + name + "(float x, float y) {\n" +
         "    float nearest = 1e38, side = 1.0;\n" +                                        //
         "    for (int i = 0; i < " + count + "; ++i) {\n" +                                //
         "        " + four + " ends = " + table + "[i];\n" +                                //
         "        " + two + " d = ends.zw - ends.xy, u = " + two + "(x, y) - ends.xy;\n" +  //
         "        " + two + " away = u - d * clamp(dot(u, d) / dot(d, d), 0.0, 1.0);\n" +   //
         "        nearest = min(nearest, dot(away, away));\n"
         "        if ((ends.y > y) != (ends.w > y) && (d.x * u.y > d.y * u.x) == (d.y > 0.0)) side = -side;\n"
         "    }\n"
         "    return side * sqrt(nearest);\n}\n";
}

// Marching squares between pixel centres. The image is framed by pixels that are outside.
std::vector<Segment> trace_mask(const float* pixels, int width, int height, float threshold) {
  constexpr float kFrame = -std::numeric_limits<float>::infinity();
  constexpr std::array kRight{0, 1, 1, 0}, kUp{0, 0, 1, 1};  // a cell's corners, anticlockwise
  const auto excess = [&](int x, int y) {
    const bool within = x >= 0 && y >= 0 && x < width && y < height;
    return within ? pixels[static_cast<size_t>(height - 1 - y) * width + x] - threshold : kFrame;
  };
  std::vector<Segment> segments;
  for (int y = -1; y < height; ++y) {
    checkpoint();
    check_count(segments.size());
    for (int x = -1; x < width; ++x) {
      const std::array value{excess(x, y), excess(x + 1, y), excess(x + 1, y + 1), excess(x, y + 1)};
      const auto inside = [&](int corner) { return value[corner % 4] > 0; };
      // Two cells compute a shared side's crossing from the same end, so that they agree to the bit.
      const auto crossing = [&](int side) {
        const int a = side < 2 ? side : (side + 1) % 4, b = side < 2 ? side + 1 : side;
        const float span = value[a] - value[b];
        const float t = std::isfinite(span) ? std::clamp(value[a] / span, 0.01F, 0.99F) : 0.5F;
        return std::array{(x + kRight[a] + 0.5F - width / 2.0F) + t * (kRight[b] - kRight[a]),
                          (y + kUp[a] + 0.5F - height / 2.0F) + t * (kUp[b] - kUp[a])};
      };
      for (int out = 0; out < 4; ++out) {
        if (!inside(out) || inside(out + 1)) continue;
        // Which way to look for the way back in decides whether diagonal pixels join. Thin lines need them
        // to.
        const int step = value[0] + value[1] + value[2] + value[3] >= 0 ? 1 : 3;
        int in = (out + step) % 4;
        while (inside(in) || !inside(in + 1)) in = (in + step) % 4;
        const std::array from = crossing(out), to = crossing(in);
        segments.push_back({from[0], from[1], to[0], to[1]});
      }
    }
  }
  return segments;
}

}  // namespace shadecast::sdf
