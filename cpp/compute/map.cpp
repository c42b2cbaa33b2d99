#include "compute/map.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/simd.h"
#include "expr/codegen/native_code.h"
#include "expr/interpreter.h"
#include "expr/loop.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/map.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace shadecast::compute::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr int kLine = 64, kPrefetchAhead = 2048;  // bytes

// Results this large will have left the caches before anyone reads them. Writing past the caches saves
// fetching each line first.
constexpr int64_t kBytesWorthStreaming = 16 << 20;

template <class T>
void count_into(Column<T>& column, const Counter& counter, int64_t first, int count) {
  const int lanes = padded(count);
  int64_t value = first / counter.every % counter.period, left = counter.every - first % counter.every;
  for (int done = 0; done < lanes;) {
    const bool rising = counter.every == 1;
    const int run = static_cast<int>(std::min<int64_t>(lanes - done, rising ? counter.period - value : left));
    const auto start = static_cast<T>(value), step = static_cast<T>(rising);
#pragma omp simd
    for (int i = 0; i < run; ++i) column[done + i] = start + step * static_cast<T>(i);
    value = rising || value + 1 == counter.period ? 0 : value + 1;
    left = counter.every;
    done += run;
  }
}

// The array as a plain run of T, if it is one.
template <class T>
T* plain(const Stream& stream) {
  const Rows& rows = stream.rows;
  const bool is_plain = stream.components == 1 && rows.is_double == (sizeof(T) == sizeof(double)) &&
                        rows.axes.size() == 1 && rows.axes[0].stride == sizeof(T) &&
                        reinterpret_cast<uintptr_t>(rows.data) % sizeof(T) == 0;
  return is_plain ? reinterpret_cast<T*>(const_cast<std::byte*>(rows.data)) : nullptr;
}

// Takes a mapping's elements through a program, on one thread.
template <class T>
class Conveyor {
 public:
  // Native code reads plain arrays where they are, if `in_place` is not null.
  Conveyor(const Mapping& mapping, const expr::Program& program, expr::NativeCode* in_place)
      : mapping_(mapping),
        program_(program),
        in_place_(in_place),
        machine_(program),
        streaming_(mapping.count * int64_t{sizeof(T)} >= kBytesWorthStreaming) {
    const expr::Tape& tape = *program.tape;
    for (uint32_t i = 0; i < tape.inputs; ++i) places_.push_back(machine_.inputs()[i].data());
    for (const uint32_t slot : tape.outputs) places_.push_back(machine_.inputs()[slot].data());
    int place = 0;
    for (const Stream& stream : mapping.inputs) {
      if (T* data = plain<T>(stream)) plain_inputs_.push_back({data, place});
      place += stream.components;
    }
    place = static_cast<int>(tape.inputs);
    for (const Stream& stream : mapping.outputs) {
      // A batch may have to be run again, so its inputs must last.
      const auto is_read = [&](const Stream& input) { return input.rows.data == stream.rows.data; };
      const bool direct = !streaming_ && std::ranges::none_of(mapping.inputs, is_read);
      outputs_.push_back({plain<T>(stream), place, direct && plain<T>(stream) != nullptr});
      place += stream.components;
    }
  }

  void run(int64_t begin, int64_t end) {
    for (int64_t first = begin + run_all_in_place(begin, end); first < end;) {
      const int count =
          static_cast<int>(std::min<int64_t>(first == begin ? first_batch(begin, end) : kBatch, end - first));
      read_awkward(first, count, first == begin);
      const bool done = in_place_ != nullptr && run_in_place(first, count);
      if (!done) {
        if (count == kBatch) read_plain(first);
        machine_.run(count);
      }
      write(first, count, done);
      first += count;
    }
    if (streaming_) hwy::FlushStream();
  }

 private:
  static constexpr hn::ScalableTag<T> kTag{};
  static constexpr int kLanes = hn::MaxLanes(kTag), kPerLine = kLine / sizeof(T), kTurn = 4 * kPerLine,
                       kAhead = kPrefetchAhead / sizeof(T);

  struct Array {
    T* data;  // null unless it is plain
    int place;
    bool direct = false;  // native code may write to it
  };

  // A short first batch makes the others start on a cache line of the first output.
  int first_batch(int64_t begin, int64_t end) const {
    if (!streaming_ || end - begin <= 16 * int64_t{kBatch} || outputs_[0].data == nullptr) return kBatch;
    return kBatch -
           static_cast<int>(reinterpret_cast<uintptr_t>(outputs_[0].data + begin) % kLine / sizeof(T));
  }

  // All but whole batches of plain arrays. Columns that never change are filled only when they are `fresh`.
  void read_awkward(int64_t first, int count, bool fresh) {
    const bool whole = count == kBatch;
    if (whole && plain_inputs_.size() == program_.tape->inputs) return;
    Column<T>* column = machine_.inputs();
    for (const Stream& stream : mapping_.inputs) {
      const Rows& rows = stream.rows;
      if (rows.axes.size() <= 1 && rows.inner_axis().stride == 0) {
        if (fresh)
          rows.read(0, static_cast<int>(std::min<int64_t>(kBatch, mapping_.count)), column,
                    stream.components);
      } else if (!whole || plain<T>(stream) == nullptr) {
        rows.read(first, count, column, stream.components);
      }
      column += stream.components;
    }
    for (const Counter& counter : mapping_.counters) count_into(*column++, counter, first, count);
  }

  // Taking the arrays in turns keeps requests for all of them on their way to memory.
  void read_plain(int64_t first) {
    Column<T>* const columns = machine_.inputs();
    for (int i = 0; i < kBatch; i += kTurn) {
      for (const Array array : plain_inputs_) {
        for (int j = i; j < i + kTurn; j += kLanes) {
          if (j % kPerLine == 0) __builtin_prefetch(array.data + first + j + kAhead);
          hn::Store(hn::LoadU(kTag, array.data + first + j), kTag, &columns[array.place][j]);
        }
      }
    }
  }

  // Where nothing passes through a register, all the whole batches go at once. Returns how many elements did.
  int64_t run_all_in_place(int64_t begin, int64_t end) {
    if (in_place_ == nullptr || plain_inputs_.size() < program_.tape->inputs ||
        !std::ranges::all_of(outputs_, &Array::direct))
      return 0;
    const auto count = static_cast<int>((end - begin) / kBatch * kBatch);
    return count > 0 && run_in_place(begin, count) ? count : 0;
  }

  bool run_in_place(int64_t first, int count) {
    const bool whole = count >= kBatch;
    for (const Array& each : plain_inputs_)
      places_[each.place] = whole ? each.data + first : machine_.inputs()[each.place].data();
    for (const Array& each : outputs_) {
      if (each.direct) places_[each.place] = whole ? each.data + first : result(each.place).data();
    }
    return in_place_->run_in_place(places_.data(), program_, count);
  }

  const Column<T>& result(int place) {
    return machine_.output(place - static_cast<int>(program_.tape->inputs));
  }

  void write(int64_t first, int count, bool ran_in_place) {
    for (size_t each = 0; each < outputs_.size(); ++each) {
      const auto& [rows, components] = mapping_.outputs[each];
      const auto [data, place, direct] = outputs_[each];
      if (data != nullptr && count == kBatch) {
        if (!direct || !ran_in_place) write_plain(result(place).data(), data + first);
      } else if (components == 1) {
        rows.write(first, count, 1, result(place).data(), kBatch);
      } else {
        std::array<Column<T>, 4> together;
        for (int c = 0; c < components; ++c) together[c] = result(place + c);
        rows.write(first, count, components, together[0].data(), kBatch);
      }
    }
  }

  void write_plain(const T* column, T* out) const {
    if (streaming_ && reinterpret_cast<uintptr_t>(out) % kLine == 0) {
      for (int i = 0; i < kBatch; i += kLanes) hn::Stream(hn::Load(kTag, column + i), kTag, out + i);
      return;
    }
    for (int i = 0; i < kBatch; i += kLanes) {
      if (i % kPerLine == 0) __builtin_prefetch(out + i + kAhead, 1);
      hn::StoreU(hn::Load(kTag, column + i), kTag, out + i);
    }
  }

  const Mapping& mapping_;
  const expr::Program& program_;
  expr::NativeCode* in_place_;
  expr::Machine<Column<T>> machine_;
  bool streaming_;
  std::vector<const T*> places_;  // of each input and then each result
  std::vector<Array> plain_inputs_, outputs_;
};

template <class T>
void map_in(expr::Program& program, const Mapping& mapping) {
  // Taking it from the program keeps the tape from being compiled twice.
  expr::NativeCode* const in_place = program.native != nullptr && program.native->is_single_segment<T>()
                                         ? std::exchange(program.native, nullptr)
                                         : nullptr;
  // A piece is worth a task, yet a job of any size that is worth sharing has several.
  const double work = 8 + expr::work_of(*program.tape);
  const double quarter = static_cast<double>(mapping.count) / (4 * kBatch);
  const auto batches = static_cast<int64_t>(std::max(1.0, std::clamp(quarter, 1024 / work, 16384 / work)));
  parallel_for(mapping.count, batches * kBatch, [&](int64_t begin, int64_t end) HWY_ATTR {
    const TableScope scope(mapping.tables);
    Conveyor<T>(mapping, program, in_place).run(begin, end);
  });
}

}  // namespace

void run_map(const std::shared_ptr<const expr::Tape>& tape, const expr::Parameters& parameters,
             const Mapping& mapping) {
  expr::Program program(tape, parameters);
  mapping.precise ? map_in<double>(program, mapping) : map_in<float>(program, mapping);
}

}  // namespace shadecast::compute::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::compute {

HWY_EXPORT(run_map);

namespace {

size_t components_of(const std::vector<Stream>& streams) {
  size_t total = 0;
  for (const Stream& stream : streams) {
    if (stream.components < 1 || stream.components > 4) throw std::invalid_argument("a kernel is malformed");
    total += stream.components;
  }
  return total;
}

}  // namespace

void map(const std::shared_ptr<const expr::Tape>& tape, const expr::Parameters& parameters,
         const Mapping& mapping) {
  if (components_of(mapping.inputs) + mapping.counters.size() != tape->inputs ||
      components_of(mapping.outputs) != tape->outputs.size()) {
    throw std::invalid_argument("a kernel is malformed");
  }
  HWY_DYNAMIC_DISPATCH(run_map)(tape, parameters, mapping);
}

}  // namespace shadecast::compute
#endif
