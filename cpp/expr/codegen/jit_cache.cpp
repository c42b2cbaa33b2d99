#include "expr/codegen/jit_cache.h"

#include <utility>

#include "expr/interpreter.h"

namespace shadecast::expr::codegen {
namespace {

constexpr double kLoadNanoseconds = 40e6, kReportNanoseconds = 32e3;

struct CompileJob {
  std::shared_ptr<JitKernel> kernel;
  std::function<KernelSource()> emit_source;
};

struct Registry {
  StructureCache<JitKernel> kernels;
  std::mutex mutex;
  std::vector<CompileJob> jobs;
  std::atomic<bool> has_jobs = false, compiler_loaded = false;
};

// Never destroyed: a daemon thread may still be rendering while the interpreter exits.
Registry& get_registry() {
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

std::shared_ptr<JitKernel> JitKernel::find(std::string structure) {
  structure.append(std::to_string(vector_unit().lanes)).push_back(vector_unit().fused ? 'f' : 'u');
  return get_registry().kernels.find_or_create(std::move(structure),
                                               [] { return std::make_shared<JitKernel>(); });
}

bool JitKernel::add_work(double saved_nanoseconds, double compile_nanoseconds) {
  const JitPolicy current_policy = policy.load(std::memory_order_relaxed);
  if (current_policy == JitPolicy::kNever || scheduled_.load(std::memory_order_relaxed)) return false;
  if (current_policy == JitPolicy::kByCost) {
    // Threads report seldom, to avoid contention. The kernel that is running then gets the credit.
    thread_local double unreported = 0;
    unreported += saved_nanoseconds;
    if (unreported < kReportNanoseconds) return false;
    const int64_t total = saved_nanoseconds_ += static_cast<int64_t>(std::exchange(unreported, 0));
    if (static_cast<double>(total) <
        compile_nanoseconds + (get_registry().compiler_loaded ? 0 : kLoadNanoseconds))
      return false;
  }
  return !scheduled_.exchange(true);
}

void JitKernel::schedule(std::function<KernelSource()> emit_source) {
  Registry& registry = get_registry();
  const std::scoped_lock lock(registry.mutex);
  registry.jobs.push_back({shared_from_this(), std::move(emit_source)});
  registry.has_jobs = true;
}

bool JitKernel::is_any_due() { return get_registry().has_jobs.load(std::memory_order_relaxed); }

void JitKernel::compile_due(const Compiler& compiler) {
  Registry& registry = get_registry();
  while (true) {
    std::unique_lock lock(registry.mutex);
    registry.has_jobs = registry.jobs.size() > 1;
    if (registry.jobs.empty()) return;
    const CompileJob job = std::move(registry.jobs.back());
    registry.jobs.pop_back();
    lock.unlock();

    // A job that is dropped or interrupted is scheduled again when its kernel is next needed.
    JitKernel& kernel = *job.kernel;
    try {
      const KernelSource source = job.emit_source();
      if (source.ir.empty()) {
        kernel.scheduled_ = false;
        continue;
      }
      kernel.code_ = compiler(source);
    } catch (...) {
      kernel.scheduled_ = false;
      throw;
    }
    if (kernel.code_.functions.empty()) continue;
    registry.compiler_loaded = true;
    kernel.ready_.store(true, std::memory_order_release);
  }
}

}  // namespace shadecast::expr::codegen
