#include "scene/batches.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include "base/spatial_order.h"
#include "base/threads.h"

namespace shadecast {
namespace {

constexpr int kMostDimensions = 6, kMostBits = 18;
constexpr int64_t kFewRows = 2048, kWindow = 1 << 21;
constexpr float kTravel = 0.1F;  // how far rays tend to go, as a share of the scene's size
using Coordinates = std::array<Column<float>, kMostDimensions>;

template <class T>
void pick(const Batch& batch, const Rows& rows, Column<double>* columns, int components) {
  std::array<const std::byte*, kBatch> addresses;
  const int64_t stride = rows.inner_axis().stride;
  const int count = batch.count;
  for (int i = 0; i < count; ++i) {
    addresses[i] = rows.axes.size() <= 1 ? rows.data + batch.row(i) * stride : rows.row(batch.row(i));
    __builtin_prefetch(addresses[i]);
  }
  const int64_t apart = rows.component_stride;
  const auto copy = [&](int i, int c) {
    T value;
    std::memcpy(&value, addresses[i] + c * apart, sizeof value);
    columns[c][i] = value;
  };
  for (int i = 0; i < count; ++i) {
    copy(i, 0);
    if (components != 3) continue;
    copy(i, 1);
    copy(i, 2);
  }
}

// A curve over a sample of the rows, unless each of them follows a near neighbour already.
std::optional<Curve> curve_for(int64_t first, int64_t count, const Places& places) {
  std::vector<Range> ranges(places.dimensions);
  std::vector<float> steps;  // from one row to the next
  const int run = static_cast<int>(std::min<int64_t>(count, 8));
  for (int sample = 0; sample < 64; ++sample) {
    Coordinates at;
    const auto offset =
        static_cast<int64_t>(std::fmod(sample * 0.618034, 1.0) * static_cast<double>(count - run));
    places.find({first + offset, run}, at.data());
    for (int i = 0; i < run; ++i) {
      float step = 0;
      for (int d = 0; d < places.dimensions; ++d) {
        ranges[d].extend(at[d][i]);
        step = std::max(step, std::abs(at[d][i] - at[d][std::max(i - 1, 0)]));
      }
      if (i > 0) steps.push_back(step);
    }
  }
  Curve curve(ranges, std::clamp<int>(std::bit_width(static_cast<uint64_t>(count)) - 2, 1, kMostBits));
  const auto median = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, median);
  if (*median <= 1.5F * curve.cell_width()) return std::nullopt;
  return curve;
}

// How many rays make one line of a scan, such as a camera's or a lidar's; otherwise 0.
int64_t scan_width(int64_t first, int64_t count, const Places& places) {
  constexpr int kWidest = 8192, kNarrowest = 16;
  if (places.dimensions != 6 || count < 4 * int64_t{kWidest}) return 0;
  const auto width_at = [&](int64_t start) {
    std::vector<float> gaps;  // in direction, from the ray at `start`
    std::array<float, 3> anchor{};
    for (int done = 0; done <= kWidest; done += kBatch) {
      Coordinates at;
      places.find({start + done, kBatch}, at.data());
      if (done == 0) anchor = {at[3][0], at[4][0], at[5][0]};
      for (int i = 0; i < kBatch; ++i)
        gaps.push_back(std::abs(at[3][i] - anchor[0]) + std::abs(at[4][i] - anchor[1]) +
                       std::abs(at[5][i] - anchor[2]));
      if (!(gaps[1] > 0)) return ptrdiff_t{0};
    }
    const auto nearest = std::min_element(gaps.begin() + kNarrowest, gaps.end());
    return *nearest < 6 * gaps[1] ? nearest - gaps.begin() : 0;
  };
  const int64_t width = width_at(first + count * 3 / 11);
  return width > 0 && width == width_at(first + count * 7 / 13) ? width : 0;
}

// Goes down each column of four lines, which makes every 16 rays a square. Returns whether they are all the
// same four lines.
bool in_squares(int64_t begin, int length, int64_t width, int64_t count, uint32_t* offsets) {
  const int64_t band = 4 * width, whole = count / band * band;
  int64_t corner = begin / band * band;
  if (begin % 4 == 0 && length % 4 == 0 && begin + length <= std::min(corner + band, whole)) {
    const auto first = static_cast<uint32_t>(corner + (begin - corner) / 4);
    for (int column = 0; column < length / 4; ++column) {
      for (int line = 0; line < 4; ++line)
        offsets[4 * column + line] = first + line * static_cast<uint32_t>(width) + column;
    }
    return true;
  }
  for (int64_t i = begin; i < begin + length; ++i) {
    if (i == corner + band) corner = i;
    *offsets++ = static_cast<uint32_t>(i < whole ? corner + (i - corner) % 4 * width + (i - corner) / 4 : i);
  }
  return false;
}

void weave(const Batch& batch, const Rows& rows, Column<double>* columns, int components) {
  constexpr ptrdiff_t kRun = kBatch / 4;
  Column3<double> runs;
  for (int line = 0; line < 4; ++line)
    rows.read(batch.row(line), batch.count / 4, components, &runs[0][line * kRun], kBatch);
  for (int c = 0; c < components; ++c) {
    const double* from = runs[c].data();
    double* to = columns[c].data();
#pragma omp simd
    for (ptrdiff_t i = 0; i < batch.count / 4; ++i) {
      for (ptrdiff_t line = 0; line < 4; ++line) to[4 * i + line] = from[line * kRun + i];
    }
  }
}

}  // namespace

void Batch::read(const Rows& rows, Column<double>* columns, int components) const {
  const bool all_alike = rows.axes.size() <= 1 && rows.inner_axis().stride == 0;
  if (offsets == nullptr || all_alike) return rows.read(first, count, columns, components);
  (woven ? weave : rows.is_double ? pick<double> : pick<float>)(*this, rows, columns, components);
  for (int c = 0; c < components; ++c)
    std::fill(columns[c].begin() + count, columns[c].begin() + padded(count), columns[c][count - 1]);
}

Places places_of_points(const Rows& points) {
  return {3,
          [&points](const Batch& batch, Column<float>* at) { points.read(batch.first, batch.count, at, 3); }};
}

Places places_of_rays(const Rows& origins, const Rows& directions, const Box& around) {
  const bool sized = !around.isEmpty() && around.diagonal().norm() > 0;
  const Eigen::Vector3d centre = sized ? Eigen::Vector3d(around.center()) : Eigen::Vector3d::Zero();
  const double per_size = sized ? 1 / around.diagonal().norm() : 0;
  const auto find = [&origins, &directions, centre, per_size](const Batch& batch, Column<float>* at) {
    Column3<double> origin;
    batch.read(origins, origin.data(), 3);
    directions.read(batch.first, batch.count, at + 3, 3);
    for (int axis = 0; axis < 3; ++axis) {
      const double middle = centre[axis];
#pragma omp simd
      for (int i = 0; i < batch.count; ++i)
        at[axis][i] = static_cast<float>((origin[axis][i] - middle) * per_size);
    }
#pragma omp simd
    for (int i = 0; i < batch.count; ++i) {
      // A ray is placed where it comes near the box. Its direction counts for as far as rays tend to go in
      // there.
      const float unit = 1 / std::sqrt(at[3][i] * at[3][i] + at[4][i] * at[4][i] + at[5][i] * at[5][i]);
      const float ahead = -(at[0][i] * at[3][i] + at[1][i] * at[4][i] + at[2][i] * at[5][i]) * unit - 0.4F;
      const float advance = ahead > 0 ? ahead : 0;
      for (int axis = 0; axis < 3; ++axis) {
        const float x = at[axis][i] + advance * unit * at[3 + axis][i], above = x > -1 ? x : -1;
        at[axis][i] = above < 1 ? above : 1;
        at[3 + axis][i] *= unit * kTravel;
      }
    }
  };
  return {6, find};
}

std::vector<uint32_t> neighbourly_order(int64_t first, int64_t count, const Places& places) {
  if (count < 2) return {};
  const std::optional<Curve> curve = curve_for(first, count, places);
  if (!curve) return {};
  std::vector<uint32_t> keys(count);
  parallel_for(count, 64 * int64_t{kBatch}, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kBatch) {
      const int size = static_cast<int>(std::min<int64_t>(kBatch, end - begin));
      Coordinates at;
      places.find({first + begin, size}, at.data());
      curve->find_keys(at.data(), size, &keys[begin]);
    }
  });
  return curve->sort(keys);
}

void for_each_batch(int64_t count, int size, const std::function<Places()>& places,
                    const std::function<void(const Batch&)>& use) {
  for (int64_t first = 0; first < count; first += kWindow) {
    const int64_t rows = std::min(kWindow, count - first);
    std::vector<uint32_t> order;
    int64_t width = 0;
    if (rows >= kFewRows) {
      const Places where = places();
      width = scan_width(first, rows, where);
      if (width == 0) order = neighbourly_order(first, rows, where);
    }
    const auto use_piece = [&](int64_t begin, int64_t end) {
      for (; begin < end; begin += size) {
        const int length = static_cast<int>(std::min<int64_t>(size, end - begin));
        if (width > 0) {
          Column<uint32_t> offsets;
          const bool woven = in_squares(begin, length, width, rows, offsets.data());
          use({first, length, offsets.data(), woven});
        } else {
          use(order.empty() ? Batch{first + begin, length} : Batch{first, length, &order[begin]});
        }
      }
    };
    parallel_for(rows, size * std::clamp<int64_t>(rows / size / 256, 1, 4), std::cref(use_piece));
  }
}

}  // namespace shadecast
