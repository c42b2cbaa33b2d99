#include "sdf/sample.h"

#include <cmath>

#include "base/simd.h"
#include "base/spatial_order.h"
#include "expr/interpreter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "sdf/sample.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include "base/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::sdf::HWY_NAMESPACE {
namespace {

// A range of the job's points in local space, a batch at a time. For a pruned program they come in an order
// that keeps neighbours together.
class Batches {
 public:
  Batches(const Sampling& job, int64_t begin, int64_t end) : job_(job), begin_(begin) {
    const int count = static_cast<int>(end - begin);
    if (!job.program.cells || count <= kBatch) return;
    const int batches = (count + kBatch - 1) / kBatch;
    points_.reset(new Column3<float>[batches]);
    for (int i = 0; i < batches; ++i) {
      auto& [x, y, z] = points_[i];
      read(begin + int64_t{i} * kBatch, std::min(kBatch, count - i * kBatch), {&x, &y, &z});
    }
    order_ = spatial_order(points_.get(), count);
  }

  void place(int64_t first, int count, std::array<Column<float>*, 3> local) const {
    if (order_.empty()) return read(first, count, local);
    const uint32_t* order = &order_[first - begin_];
    for (int i = 0; i < count; ++i) {
      const Column3<float>& batch = points_[order[i] / kBatch];
      for (int axis = 0; axis < 3; ++axis) (*local[axis])[i] = batch[axis][order[i] % kBatch];
    }
  }

  // Stores result(lane, component) for the points that were placed.
  template <class T, int kWidth, class Result>
  HWY_INLINE void write(int64_t first, int count, Result result) const {
    T* results = static_cast<T*>(job_.results) + kWidth * (order_.empty() ? first : begin_);
    const auto put = [&](int64_t row, int i) HWY_ATTR {
      for (int component = 0; component < kWidth; ++component)
        results[kWidth * row + component] = static_cast<T>(result(i, component));
    };
    if (order_.empty()) {
#pragma omp simd
      for (int i = 0; i < count; ++i) put(i, i);
    } else {
      for (int i = 0; i < count; ++i) put(order_[first - begin_ + i], i);
    }
  }

 private:
  void read(int64_t first, int count, std::array<Column<float>*, 3> local) const {
    const PlainAffine matrix = job_.local_from_shape;
    Column3<double> p;
    job_.points.read(first, count, p.data(), 3);
    for (int axis = 0; axis < 3; ++axis) {
      Column<float>& coordinate = *local[axis];
#pragma omp simd
      for (int i = 0; i < padded(count); ++i)
        coordinate[i] = static_cast<float>(matrix.point(axis, p[0][i], p[1][i], p[2][i]));
    }
  }

  const Sampling& job_;
  int64_t begin_;
  std::unique_ptr<Column3<float>[]> points_;
  std::vector<uint32_t> order_;
};

template <class T>
void sample_values(const Sampling& job, int64_t begin, int64_t end) {
  expr::Interpreter interpreter(job.program);
  Column<float>* inputs = interpreter.inputs();
  const double scale = job.value_scale;
  const Batches batches(job, begin, end);
  for (int64_t first = begin; first < end; first += kBatch) {
    const int count = static_cast<int>(std::min<int64_t>(kBatch, end - first));
    batches.place(first, count, {&inputs[0], &inputs[1], &inputs[2]});
    const Column<float>& value = interpreter.run(count);
    batches.write<T, 1>(first, count, [&](int i, int) HWY_ATTR { return value[i] * scale; });
  }
}

template <class T>
void sample_normals(const Sampling& job, int64_t begin, int64_t end) {
  using namespace vectors::HWY_NAMESPACE;
  expr::GradientInterpreter interpreter(job.program);
  const auto column = [&](int axis) HWY_ATTR {
    const auto& rows = job.local_from_shape.rows;
    return broadcast3(rows[0][axis], rows[1][axis], rows[2][axis]);
  };
  const Vec3<Doubles> back_x = column(0), back_y = column(1), back_z = column(2);
  const Batches batches(job, begin, end);
  for (int64_t first = begin; first < end; first += kBatch) {
    const int count = static_cast<int>(std::min<int64_t>(kBatch, end - first));
    batches.place(first, count,
                  {&interpreter.coordinate(0), &interpreter.coordinate(1), &interpreter.coordinate(2)});
    const Column3<float>& slope = interpreter.run(count).slope;
    Column3<T> normals;
    for (int i = 0; i < count; i += kDoubleLanes) {
      const Vec3<Doubles> local{load_doubles(slope[0], i), load_doubles(slope[1], i),
                                load_doubles(slope[2], i)};
      const Vec3<Doubles> gradient{back_x.dot(local), back_y.dot(local), back_z.dot(local)};
      const Doubles scale = all_doubles(1) / hn::Sqrt(gradient.dot(gradient));
      const auto exists = hn::And(scale > all_doubles(0), hn::IsFinite(scale));
      store3(choose(exists, gradient * scale, broadcast3(0.0, 1.0, 0.0)), normals.data(), i);
    }
    batches.write<T, 3>(first, count, [&](int i, int axis) HWY_ATTR { return normals[axis][i]; });
  }
}

}  // namespace

void sample_range(const Sampling& job, int64_t begin, int64_t end) {
  if (job.points.is_double) {
    (job.normals ? sample_normals<double> : sample_values<double>)(job, begin, end);
  } else {
    (job.normals ? sample_normals<float> : sample_values<float>)(job, begin, end);
  }
}

}  // namespace shadecast::sdf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::sdf {

HWY_EXPORT(sample_range);

void sample(const Sampling& job, int64_t count) {
  const auto batches = job.program.cells
                           ? std::clamp<int64_t>(count / kBatch / 8, 4, 256)
                           : std::clamp<int64_t>(4096 / std::ssize(job.program.tape->instructions), 1, 32);
  parallel_for(count, batches * kBatch,
               [&](int64_t begin, int64_t end) { HWY_DYNAMIC_DISPATCH(sample_range)(job, begin, end); });
}

}  // namespace shadecast::sdf
#endif
