#include "base/threads.h"

#include <pthread.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <utility>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace shadecast {
namespace {

// Denormal operands are many times slower on x86. The mode is restored because NumPy shares the thread.
class DenormalMode {
 public:
#if defined(__x86_64__)
  explicit DenormalMode(bool flush) { _mm_setcsr(flush ? saved_ | kFlushBits : saved_ & ~kFlushBits); }
  ~DenormalMode() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned kFlushBits = 0x8040;
  unsigned saved_ = _mm_getcsr();
#else
  explicit DenormalMode(bool) {}
#endif
};

struct Pool {
  std::mutex mutex;
  std::shared_ptr<tbb::task_arena> arena;
  std::atomic<int> threads = tbb::info::default_concurrency();
  bool forked = false;
};

// Never destroyed: a daemon thread may still be rendering while the interpreter exits.
Pool& pool() {
  static Pool* instance = [] {
    // TBB's workers do not survive fork(), so a child works alone, and abandons the parent's arena.
    pthread_atfork(nullptr, nullptr,
                   [] { instance = new Pool{.mutex{}, .arena{}, .threads = 1, .forked = true}; });
    return new Pool;
  }();
  return *instance;
}

struct Abandoned : std::exception {};

using Clock = std::chrono::steady_clock;
thread_local void (*current_poll)() = nullptr;
thread_local Clock::time_point last_poll;

}  // namespace

void set_thread_count(int count) {
  Pool& state = pool();
  const std::scoped_lock lock(state.mutex);
  const int available = state.forked ? 1 : tbb::info::default_concurrency();
  state.threads = count == 0 ? available : std::min(count, available);
  state.arena.reset();
}

int thread_count() { return pool().threads; }

void run_in_arena(const std::function<void()>& work) {
  Pool& state = pool();
  std::unique_lock lock(state.mutex);
  if (!state.arena) state.arena = std::make_shared<tbb::task_arena>(state.threads);
  const auto arena = state.arena;
  lock.unlock();
  // Isolation keeps a waiting thread from picking up another caller's pieces while it holds a lock.
  arena->execute([&] { tbb::this_task_arena::isolate(work); });
}

void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& body) {
  const int64_t pieces = (count + grain - 1) / grain;
  const auto run_piece = [&](int64_t piece) {
    if (pieces > 1) checkpoint();
    const DenormalMode flush(true);
    body(piece * grain, std::min(count, (piece + 1) * grain));
  };
  if (pieces <= 1 || thread_count() == 1) {
    for (int64_t piece = 0; piece < pieces; ++piece) run_piece(piece);
    return;
  }
  run_in_arena([&] {
    tbb::parallel_for(int64_t{0}, pieces, [&](int64_t piece) {
      try {
        run_piece(piece);
      } catch (const Abandoned&) {  // NOLINT(bugprone-empty-catch): TBB rethrows what caused it
      }
    });
  });
}

InterruptScope::InterruptScope(void (*poll)()) : outer_poll_(std::exchange(current_poll, poll)) {
  last_poll = Clock::now();
}

InterruptScope::~InterruptScope() { current_poll = outer_poll_; }

void checkpoint() {
  if (tbb::is_current_task_group_canceling()) throw Abandoned{};
  if (current_poll == nullptr || Clock::now() - last_poll < std::chrono::milliseconds(40)) return;
  const DenormalMode exact(false);  // the poll may run Python signal handlers
  current_poll();
  last_poll = Clock::now();
}

}  // namespace shadecast
