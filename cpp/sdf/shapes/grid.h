// Samples on a regular grid, interpolated trilinearly.
#pragma once

#include <array>
#include <vector>

#include "expr/function.h"

namespace shadecast::sdf {

struct Samples {
  std::vector<float> values;  // z changes fastest
  std::array<int, 3> counts;
  std::array<double, 3> size;  // from the first sample to the last, which lie either side of the origin

  double cell(int axis) const { return size[axis] / (counts[axis] - 1); }
  int stride(int axis) const { return axis == 2 ? 1 : axis == 1 ? counts[2] : counts[1] * counts[2]; }
};

// Samples as the interpolation reads them.
struct GridLayout {
  const float* values;
  std::array<int32_t, 3> strides;
  std::array<float, 3> last_indices, cells_per_unit;
};

// Beyond the samples it has the value of the nearest point among them.
class Grid final : public expr::Lookup {
 public:
  static constexpr int64_t kMostSamples = int64_t{1} << 30;

  explicit Grid(Samples samples);

  const Samples& samples() const { return samples_; }
  double slope() const { return slope_; }

  void sample(const Column<float>* in, Column<float>* out, Column<float>* partials, int count) const override;

  bool can_emit(expr::codegen::Target) const override { return true; }
  std::string get_structure() const override { return "grid"; }
  size_t get_sample_record_size() const override { return sizeof(GridLayout); }
  void write_sample_record(const Owner& owner, expr::codegen::DataWriter& writer) const override;
  EmittedValues emit_sample(const expr::codegen::Address& record, const EmittedValues& in,
                            EmittedValues* partials) const override;

 private:
  Grid(double slope, Samples& samples);
  GridLayout get_layout() const;

  Samples samples_;
  double slope_;
};

}  // namespace shadecast::sdf
