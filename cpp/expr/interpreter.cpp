#include "expr/interpreter.h"

#include "expr/codegen/native_code.h"

namespace shadecast::expr {

template <class Register>
void run_code(Code code, Register* registers, const Program& program, int count) {
  if constexpr (!std::is_same_v<Register, IntervalColumn>) {
    const bool whole = code.data() == program.tape->instructions.data();
    if (whole && program.native != nullptr && program.native->run(registers, program, count)) return;
  }
  constexpr size_t kBetweenCheckpoints = 1024;
  for (size_t done = 0; done < code.size(); done += kBetweenCheckpoints) {
    if (done > 0) checkpoint();
    execute(code.subspan(done, std::min(kBetweenCheckpoints, code.size() - done)), registers, program, count);
  }
}

template void run_code(Code, Column<float>*, const Program&, int);
template void run_code(Code, Column<double>*, const Program&, int);
template void run_code(Code, DualColumn*, const Program&, int);
template void run_code(Code, IntervalColumn*, const Program&, int);

}  // namespace shadecast::expr
