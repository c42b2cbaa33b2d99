// Parallel work in an arena of our own, which can be interrupted and leaves the process as it found it.
#pragma once

#include <cstdint>
#include <functional>

namespace shadecast {

// 0 asks for one thread per core that the process may use.
void set_thread_count(int count);
int thread_count();

// Calls body(begin, end) on consecutive pieces of [0, count), `grain` long except for the last. The pieces
// do not depend on the thread count. Denormal numbers are flushed to zero while `body` runs.
void parallel_for(int64_t count, int64_t grain, const std::function<void(int64_t, int64_t)>& body);

// Runs `work`, which uses TBB by itself as Embree's builders do, within our thread limit.
void run_in_arena(const std::function<void()>& work);

// While one exists, checkpoint() on this thread calls `poll` every few hundredths of a second. `poll` throws
// to abandon the work.
class InterruptScope {
 public:
  explicit InterruptScope(void (*poll)());
  ~InterruptScope();
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;

 private:
  void (*outer_poll_)();
};

// Throws if the work has been interrupted, on this thread or on another. parallel_for calls it between
// pieces; a piece that may take long calls it too. Costs about 30 ns.
void checkpoint();

}  // namespace shadecast
