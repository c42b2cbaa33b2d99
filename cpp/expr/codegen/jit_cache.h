// SIMD kernels that are compiled once the ahead-of-time code has run for about as long as compiling will
// take.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace shadecast::expr::codegen {

struct KernelSource {
  std::string ir;  // empty if the kernel is no longer needed
  std::vector<std::string> function_names;
  bool needs_passes = false;  // LLVM's IR pipeline, which promotes each Variable to registers
};

struct MachineCode {
  std::vector<uintptr_t> functions;  // in the order of `function_names`; empty if compiling failed
  std::shared_ptr<void> owner;       // frees them
};

// The core links no compiler: the bindings pass one in.
using Compiler = std::function<MachineCode(const KernelSource&)>;

enum class JitPolicy : uint8_t { kByCost, kAlways, kNever };  // the last two are for tests

// The values of the keys that were used last. Threads may share it.
template <class T>
class StructureCache {
 public:
  template <class Create>
  std::shared_ptr<T> find_or_create(std::string key, const Create& create) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
    } else {
      entries_.emplace_front(std::move(key), create());
      if (entries_.size() > kCapacity) entries_.pop_back();
    }
    return entries_.front().second;
  }

 private:
  using Entry = std::pair<std::string, std::shared_ptr<T>>;
  static constexpr size_t kCapacity = 64;

  std::mutex mutex_;
  std::list<Entry> entries_;
};

// Threads may share it. Its users run like this:
//
//   if (kernel->is_ready()) return kernel->get_function<Signature>(0)(...);
//   if (kernel->add_work(saving, cost)) kernel->schedule([...] { return KernelSource{...}; });
//   run the ahead-of-time code
class JitKernel : public std::enable_shared_from_this<JitKernel> {
 public:
  static inline std::atomic<JitPolicy> policy = JitPolicy::kByCost;

  // `structure` is all that the IR depends on, apart from the vector unit. This locks a mutex and compares
  // strings, so call it once for a job, not for each batch.
  static std::shared_ptr<JitKernel> find(std::string structure);

  bool is_ready() const {
    return ready_.load(std::memory_order_acquire) &&
           policy.load(std::memory_order_relaxed) != JitPolicy::kNever;
  }

  template <class FunctionPointer>
  FunctionPointer get_function(size_t index) const {
    return std::bit_cast<FunctionPointer>(code_.functions[index]);
  }

  // Counts time that the kernel would have saved. Returns true once, when the total exceeds the time to
  // compile it and, if that has not happened yet, to load LLVM. The caller must then call schedule().
  bool add_work(double saved_nanoseconds, double compile_nanoseconds);

  // `emit_source` is called later and on any thread, possibly after the job has ended: it must own what it
  // uses.
  void schedule(std::function<KernelSource()> emit_source);

  // The thread that may call the compiler does so from time to time, while the others keep running.
  static bool is_any_due();
  static void compile_due(const Compiler& compiler);

 private:
  std::atomic<bool> ready_ = false, scheduled_ = false;
  std::atomic<int64_t> saved_nanoseconds_ = 0;
  MachineCode code_;
};

}  // namespace shadecast::expr::codegen
