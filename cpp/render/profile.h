// Where a frame's time went.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <set>

namespace shadecast {

enum class Phase : uint8_t { kRays, kTransparency, kLights, kShading, kVolumes, kOutput };
inline constexpr std::array kPhaseNames{"rays", "transparency", "lights", "shading", "volumes", "output"};

struct Profile {
  std::array<double, kPhaseNames.size()> seconds{};
  int64_t batches = 0;
  std::set<int> groups;

  void add(const Profile& other) {
    for (size_t phase = 0; phase < seconds.size(); ++phase) seconds[phase] += other.seconds[phase];
    batches += other.batches;
    groups.insert(other.groups.begin(), other.groups.end());
  }
};

// One thread's profile, which does nothing unless it is `on`.
class Stopwatch {
 public:
  explicit Stopwatch(bool on) : on_(on), last_(on ? Clock::now() : Clock::time_point{}) {}

  // Counts the time since the last lap.
  void lap(Phase phase) {
    if (!on_) return;
    const Clock::time_point now = Clock::now();
    profile.seconds[static_cast<int>(phase)] += std::chrono::duration<double>(now - last_).count();
    last_ = now;
  }

  void count_batch(int group) {
    if (!on_) return;
    ++profile.batches;
    profile.groups.insert(group);
  }

  Profile profile;

 private:
  using Clock = std::chrono::steady_clock;

  bool on_;
  Clock::time_point last_;
};

}  // namespace shadecast
