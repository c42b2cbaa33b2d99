// A tape as SIMD functions over a batch that give the interpreter's results, bit for bit.
#pragma once

#include <vector>

#include "expr/codegen/jit_cache.h"
#include "expr/tape.h"

namespace shadecast::expr::codegen {

enum class Arithmetic : uint8_t { kFloats, kDoubles, kDuals };

// A range of a tape's instructions. The interpreter runs those that are not `native`: lookups, whose
// ahead-of-time code is already vectorised and prefetches, and pow in double.
struct TapeSegment {
  size_t begin, end;
  bool native;
  size_t code_size;
};

std::vector<TapeSegment> split_into_segments(const Tape& tape, Arithmetic arithmetic);

struct JitVariant {
  Arithmetic arithmetic;
  // For a tape of one segment: `registers` holds the address of each input and then of each result.
  bool in_place;
};

// `records` is what write_function_records wrote. The function returns 0, and the whole tape must be
// interpreted instead, if a lane is off the fast path: see IrBuilder::fast_path_mask.
using SegmentFunction = int32_t (*)(void* registers, const void* uniforms, const void* records,
                                    int32_t count);

// One SegmentFunction for each native segment.
KernelSource emit_segments(const Tape& tape, JitVariant variant);

}  // namespace shadecast::expr::codegen
