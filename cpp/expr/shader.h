// An expression as the source of a GLSL or HLSL function.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "expr/graph.h"

namespace shadecast::expr {

enum class Language : uint8_t { kGlsl, kHlsl };

// "vec3" or "float3".
std::string vector_type(Language language, int size);

// The shortest literal that gives back the float.
std::string literal(Language language, double number);

// A native Function of one output that can spell itself in a shader.
class Exportable {
 public:
  virtual ~Exportable() = default;

  // Defines `float name(float, ...)`. Any other name that it defines begins with `name`.
  virtual std::string shader(Language language, const std::string& name) const = 0;
};

struct ShaderNames {
  std::string prefix;                             // of the helper functions
  std::vector<std::string> inputs;                // what stands for each input
  std::map<std::string, std::string> parameters;  // and for each parameter, whose own name is never written
};

struct ShaderSource {
  std::string helpers;  // to stand before the function
  std::string body;     // its statements, down to the return
};

ShaderSource shader_source(const Expr& result, Language language, const ShaderNames& names);

}  // namespace shadecast::expr
