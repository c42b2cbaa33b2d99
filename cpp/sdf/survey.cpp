#include "sdf/survey.h"

#include <random>

#include "expr/interpreter.h"

namespace shadecast::sdf {
namespace {

constexpr double kSearchReach = 1e9;

// Keeps the cells in which the program may be zero or less.
void drop_empty(expr::IntervalInterpreter& interpreter, std::vector<Box>& cells) {
  size_t kept = 0;
  for (size_t first = 0; first < cells.size(); first += kBatch) {
    const int count = static_cast<int>(std::min<size_t>(kBatch, cells.size() - first));
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < count; ++i) {
        interpreter.inputs()[axis].low[i] = static_cast<float>(cells[first + i].min()[axis]);
        interpreter.inputs()[axis].high[i] = static_cast<float>(cells[first + i].max()[axis]);
      }
    }
    const expr::IntervalColumn& range = interpreter.run(count);
    for (int i = 0; i < count; ++i) {
      if (range.low[i] <= 0 && range.undefined[i] != expr::kAlwaysNan) cells[kept++] = cells[first + i];
    }
  }
  cells.resize(kept);
}

// Pairs of points, near each other and far apart, in and around a box. Their sequence is fixed, so that a
// survey always comes out the same.
class PairSampler {
 public:
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  explicit PairSampler(const Box& bounds) : bounded_(is_finite(bounds) && !bounds.isEmpty()) {
    if (!bounded_) return;
    centre_ = bounds.center();
    half_ = bounds.sizes() * 0.6;
  }

  void fill(Column<float>* points) {
    for (int i = 0; i < kBatch; i += 2) {
      // Rays also sample a field far from its solid when it is joined to others.
      const double zoom = !bounded_ ? log_uniform(1e-3, 1e6) : i % 8 == 0 ? log_uniform(1, 1e3) : 1;
      const double gap = zoom * half_.norm() * log_uniform(1e-3, 0.3);
      for (int axis = 0; axis < 3; ++axis) {
        points[axis][i] = static_cast<float>(centre_[axis] + zoom * half_[axis] * symmetric());
        points[axis][i + 1] = static_cast<float>(points[axis][i] + gap * symmetric());
      }
    }
  }

  double scale() const { return bounded_ ? half_.norm() : 1; }

 private:
  double symmetric() { return 2.0 * static_cast<double>(random_()) / std::minstd_rand::max() - 1; }
  double log_uniform(double low, double high) { return low * std::pow(high / low, 0.5 + 0.5 * symmetric()); }

  bool bounded_;
  Eigen::Vector3d centre_ = Eigen::Vector3d::Zero(), half_ = Eigen::Vector3d::Ones();
  std::minstd_rand random_;
};

}  // namespace

Box search_bounds(const expr::Program& program, const Box& region) {
  const size_t most_cells = std::clamp<size_t>(4'000'000 / (program.tape->instructions.size() + 1), 64, 4096);
  expr::IntervalInterpreter interpreter(program);
  std::fill_n(interpreter.inputs(), expr::Tape::kInputs, expr::IntervalColumn{});
  Box found = region.intersection(
      Box(Eigen::Vector3d::Constant(-kSearchReach), Eigen::Vector3d::Constant(kSearchReach)));
  std::vector<Box> cells{found};
  for (int round = 0; round < 200 && cells.size() < most_cells; ++round) {
    Eigen::Index axis = 0;
    const double width = cells.front().sizes().maxCoeff(&axis);
    for (size_t i = 0, count = cells.size(); i < count; ++i) {
      cells.push_back(cells[i]);
      cells[i].max()[axis] = cells.back().min()[axis] = cells[i].center()[axis];
    }
    drop_empty(interpreter, cells);
    // A fractal's formula may come close to zero without reaching it: keep the last cells that might.
    if (cells.empty()) return round == 0 ? Box() : found;
    found.setEmpty();
    for (const Box& cell : cells) found.extend(cell);
    if (width < 1e-6 * found.min().cwiseAbs().cwiseMax(found.max().cwiseAbs()).maxCoeff()) break;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (found.min()[axis] < -kSearchReach / 100) found.min()[axis] = region.min()[axis];
    if (found.max()[axis] > kSearchReach / 100) found.max()[axis] = region.max()[axis];
  }
  return found;
}

Survey survey(const expr::Program& program, double lipschitz, const Box& bounds) {
  Survey result{is_finite(bounds) ? bounds : search_bounds(program, bounds), lipschitz, false, false};
  PairSampler sampler(result.bounds);
  expr::Interpreter interpreter(program);
  const Column<float>* p = interpreter.inputs();
  double steepest = 0;
  for (int batch = 0; batch < 96; ++batch) {
    sampler.fill(interpreter.inputs());
    const Column<float>& value = interpreter.run(kBatch);
    for (int i = 0; i < kBatch; i += 2) {
      const Eigen::Vector3d a(p[0][i], p[1][i], p[2][i]), b(p[0][i + 1], p[1][i + 1], p[2][i + 1]);
      const double noise = 4 * kRelativeNoise * (a.norm() + std::abs(value[i]) + sampler.scale());
      steepest = std::fmax(steepest, (std::abs(value[i] - value[i + 1]) - noise) / (a - b).norm());
      result.has_inside |= value[i] < 0;
      result.undefined_somewhere |= !std::isfinite(value[i]);
    }
  }
  // A formula much flatter than a distance would be safe to march, but slow, and bloated by the tolerance.
  const bool distance = steepest > 0.3 && steepest < 1.001 && !result.undefined_somewhere;
  if (distance && !std::isfinite(lipschitz)) result.lipschitz = 1;
  return result;
}

}  // namespace shadecast::sdf
