// Scrambling bits.
#pragma once

#include <cstdint>

namespace shadecast::mesh {

inline uint64_t mixed(uint64_t bits) {
  bits = (bits ^ bits >> 31) * 0x9E3779B97F4A7C15;
  bits = (bits ^ bits >> 29) * 0xD6E8FEB86659FD93;
  return bits ^ bits >> 32;
}

}  // namespace shadecast::mesh
