#include "cuda/kernel_job.h"

#include <cstring>

#include "base/threads.h"
#include "cuda/pixel.h"

namespace shadecast::cuda {
namespace {

constexpr size_t kConstantBytes = 60 << 10;  // of 64 KiB; ptxas keeps constants of its own there
constexpr int kThreadsPerBlock = kBlockWidth * kBlockHeight;

Pixel locate_pixel(Ints block, Ints thread, Ints width) {
  const Ints blocks_across = (width + (kBlockWidth - 1)) / kBlockWidth, block_row = block / blocks_across;
  const Ints column = (block - block_row * blocks_across) * kBlockWidth + ((thread >> 2) & 8) + (thread & 7),
             row = block_row * kBlockHeight + ((thread >> 4) & 4) + ((thread >> 3) & 3);
  return {column, row, convert<int64_t>(row * width + column)};  // an image has at most 2^28 pixels
}

}  // namespace

int64_t KernelJob::count_blocks() const {
  ImageArguments image{};
  std::memcpy(&image, arguments.data(), sizeof image);
  return int64_t{(image.width + kBlockWidth - 1) / kBlockWidth} *
         ((image.height + kBlockHeight - 1) / kBlockHeight);
}

bool KernelJob::fits_constant_memory() const { return arguments.size() <= kConstantBytes; }

std::string KernelJob::emit_module(bool for_cuda) const {
  IrBuilder builder(for_cuda ? Target::kCuda : Target::kEmulator, 1, true);
  const bool in_constant_memory = for_cuda && fits_constant_memory();
  builder.set_arguments(in_constant_memory ? builder.make_operand(Type::kConstantPointer, "@arguments")
                                           : builder.make_operand(Type::kPointer, "%arguments"));
  if (in_constant_memory) {
    builder.declare("@arguments = addrspace(4) externally_initialized global [" +
                    std::to_string(kConstantBytes) + " x i8] zeroinitializer, align 16");
  }
  if (for_cuda) builder.declare("@cancelled = addrspace(1) global i32 0");
  const std::string signature =
      for_cuda ? R"(ptx_kernel void @kernel(ptr addrspace(1) %arguments, i32 %block) "nvvm.maxntid"=")" +
                     std::to_string(kThreadsPerBlock) + '"'
               : "void @kernel(ptr %arguments, i32 %block, i32 %thread)";
  builder.define_function(signature, [&] {
    const auto read_register = [&](const std::string& name) {
      return Ints(builder.call_intrinsic(Type::kInt32, false, "nvvm.read.ptx.sreg." + name, {}));
    };
    const Ints first_block(builder.make_operand(Type::kInt32, "%block"));
    const Ints block = for_cuda ? first_block + read_register("ctaid.x") : first_block;
    const Ints thread =
        for_cuda ? read_register("tid.x") : Ints(builder.make_operand(Type::kInt32, "%thread"));
    const Record<ImageArguments> image{{get_arguments()}};
    const Ints width = image.get(&ImageArguments::width);
    const Pixel pixel = locate_pixel(block, thread, width);
    emit_if((pixel.column < width) & (pixel.row < image.get(&ImageArguments::height)),
            [&] { emit_pixel(pixel); });
    builder.emit_statement("ret void");
  });
  return builder.finish();
}

void run_on_host(uintptr_t kernel, const void* arguments, int64_t block_count) {
  const auto run_thread = std::bit_cast<void (*)(const void*, int32_t, int32_t)>(kernel);
  parallel_for(block_count, 1, [&](int64_t block, int64_t) {
    for (int thread = 0; thread < kThreadsPerBlock; ++thread) {
      run_thread(arguments, static_cast<int32_t>(block), thread);
      rethrow_interrupt();
    }
  });
}

}  // namespace shadecast::cuda
