#include "expr/shader.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <sstream>
#include <stdexcept>

#include "expr/function.h"
#include "expr/listing.h"
#include "expr/loop.h"

namespace shadecast::expr {
namespace {

// From the loosest binding to the tightest.
enum class Binding : uint8_t { kChoice, kComparison, kSum, kProduct, kSign, kAtom };

struct Term {
  std::string text;
  Binding binding = Binding::kAtom;
  bool boolean = false;
};

Term as_number(const Term& term) { return term.boolean ? Term{"float(" + term.text + ")"} : term; }

std::string at_least(Binding binding, const Term& term) {
  const Term number = as_number(term);
  return number.binding < binding ? "(" + number.text + ")" : number.text;
}

// The right operand keeps its brackets among equals, because float arithmetic is not associative.
Term infix(const Term& a, const char* sign, const Term& b, Binding binding) {
  const auto tighter = static_cast<Binding>(static_cast<int>(binding) + 1);
  return {at_least(binding, a) + sign + at_least(tighter, b), binding, binding == Binding::kComparison};
}

std::string listed(std::span<const Term> terms) {
  std::string text;
  for (const Term& each : terms) text += (text.empty() ? "" : ", ") + as_number(each).text;
  return text;
}

Term called(const std::string& function, std::span<const Term> arguments) {
  return {function + "(" + listed(arguments) + ")"};
}

// The operations that a shading language lacks, or leaves undefined for some operands.
const char* definition(Op op) {
  switch (op) {
    case Op::kSquare: return "(float a) { return a * a; }\n";
    case Op::kMod: return "(float a, float b) { return a - b * floor(a / b); }\n";
    case Op::kPow:
      return "(float a, float b) {\n"
             "    float size = b == 0.0 ? 1.0 : pow(abs(a), b);\n"
             "    return a < 0.0 && floor(b * 0.5) != b * 0.5 ? -size : size;\n}\n";
    case Op::kSmoothMin:
      return "(float a, float b, float k) {\n"
             "    float h = max(k - abs(a - b), 0.0);\n"
             "    return min(a, b) - h * (h * 0.25 / k);\n}\n";
    case Op::kSmoothMax:
      return "(float a, float b, float k) {\n"
             "    float h = max(k - abs(a - b), 0.0);\n"
             "    return max(a, b) + h * (h * 0.25 / k);\n}\n";
    default: return nullptr;
  }
}

class Writer {
 public:
  Writer(Language language, const ShaderNames& names) : language_(language), names_(names) {}

  // Appends the statements that compute `roots` to `body`, and returns what stands for each.
  std::vector<Term> write(const std::vector<Expr>& roots, const std::vector<std::string>& inputs,
                          std::string& body) {
    constexpr size_t kLongestInline = 60;
    const Listing listing(roots);
    const std::vector<Listing::Row>& rows = listing.rows();
    std::vector<int> uses(rows.size());
    for (const uint32_t row : listing.root_rows()) ++uses[row];
    for (const auto& [node, operands] : rows) {
      for (int i = 0; i < arity(node->op); ++i) ++uses[operands[i]];
    }
    std::vector<Term> terms;
    terms.reserve(rows.size());
    std::map<uint32_t, std::vector<Term>> calls;  // the outputs, by the row of the last argument
    for (const auto& [node, operands] : rows) {
      std::vector<Term> given(arity(node->op));
      for (size_t i = 0; i < given.size(); ++i) given[i] = terms[operands[i]];
      Term term;
      if (node->op == Op::kResult) {
        const auto [outputs, fresh] = calls.try_emplace(operands[0]);
        if (fresh) outputs->second = native_call(rows, terms, operands[0], body);
        term = outputs->second.at(static_cast<size_t>(node->operands[1]->value));
      } else if (is_basic(node->op)) {
        term = operation(*node, given);
        if (uses[terms.size()] > 1 || term.text.size() > kLongestInline) term = variable(term, body);
      } else if (node->op != Op::kFunction && node->op != Op::kArgument) {
        term = leaf(*node, inputs);
      }
      terms.push_back(std::move(term));
    }
    std::vector<Term> results;
    for (const uint32_t row : listing.root_rows()) results.push_back(as_number(terms[row]));
    return results;
  }

  std::string helpers;

 private:
  Term variable(const Term& term, std::string& body) {
    const std::string name = "v" + std::to_string(++variables_);
    body += (term.boolean ? "    bool " : "    float ") + name + " = " + term.text + ";\n";
    return {name, Binding::kAtom, term.boolean};
  }

  std::vector<Term> native_call(const std::vector<Listing::Row>& rows, const std::vector<Term>& terms,
                                uint32_t row, std::string& body) {
    std::vector<Term> arguments;
    for (; rows[row].node->op == Op::kArgument; row = rows[row].operands[0]) {
      arguments.insert(arguments.begin(), as_number(terms[rows[row].operands[1]]));
    }
    const Function* function = rows[row].node->callee.get();
    if (const auto* loop = dynamic_cast<const Loop*>(function))
      return repeated(*loop, std::move(arguments), body);
    return {variable(called(helper_for(function), arguments), body)};
  }

  std::vector<Term> repeated(const Loop& loop, std::vector<Term> state, std::string& body) {
    const std::string step = "i" + std::to_string(++variables_);
    // In GLSL ES an int has low precision, and so would any formula that used it directly.
    std::string inner;
    std::vector inputs{variable({"float(" + step + ")"}, inner).text};
    for (Term& each : state) {
      each = variable(each, body);
      inputs.push_back(each.text);
    }
    std::vector<Term> next = write(loop.body, inputs, inner);
    if (!loop.body[0].is(0)) inner += "    if (" + at_least(Binding::kSum, next[0]) + " != 0.0) break;\n";
    // All of the next state is computed before any of it is stored.
    for (int i = 0; i < loop.outputs; ++i) next[1 + i] = variable(next[1 + i], inner);
    for (int i = 0; i < loop.outputs; ++i) inner += "    " + state[i].text + " = " + next[1 + i].text + ";\n";
    body += "    for (int " + step + " = 0; " + step + " < " + std::to_string(loop.count) + "; ++" + step +
            ") {\n";
    std::istringstream lines(inner);
    for (std::string line; std::getline(lines, line);) body.append("    ").append(line).append("\n");
    body += "    }\n";
    return state;
  }

  Term leaf(const Node& node, const std::vector<std::string>& inputs) {
    if (node.op == Op::kParameter) return {names_.parameters.at(*node.name)};
    if (node.op == Op::kConstant) {
      return {literal(language_, node.value), std::signbit(node.value) ? Binding::kSign : Binding::kAtom};
    }
    if (node.value >= static_cast<double>(inputs.size())) {
      throw std::invalid_argument("a traced value was used outside its function");
    }
    return {inputs[static_cast<size_t>(node.value)]};
  }

  Term operation(const Node& node, const std::vector<Term>& a) {
    using enum Op;
    const bool glsl = language_ == Language::kGlsl;
    switch (node.op) {
      case kNeg: return {"-" + at_least(Binding::kAtom, a[0]), Binding::kSign};
      case kAdd:
        if (a[1].binding != Binding::kSign) return infix(a[0], " + ", a[1], Binding::kSum);
        return infix(a[0], " - ", {a[1].text.substr(1)}, Binding::kSum);
      case kSub: return infix(a[0], " - ", a[1], Binding::kSum);
      case kMul: return infix(a[0], " * ", a[1], Binding::kProduct);
      case kDiv: return infix(a[0], " / ", a[1], Binding::kProduct);
      case kLess: return infix(a[0], " < ", a[1], Binding::kComparison);
      case kLessEqual: return infix(a[0], " <= ", a[1], Binding::kComparison);
      case kEqual: return infix(a[0], " == ", a[1], Binding::kComparison);
      case kIsNan: return {called("isnan", a).text, Binding::kAtom, true};
      case kSelect: {
        const Term test = a[0].boolean ? a[0] : infix(a[0], " != ", {"0.0"}, Binding::kComparison);
        return {test.text + " ? " + at_least(Binding::kSum, a[1]) + " : " + at_least(Binding::kSum, a[2]),
                Binding::kChoice};
      }
      case kLength2:
      case kLength3: {
        const std::string vector = called(vector_type(language_, arity(node.op)), a).text;
        return {"length(" + (listed(a) == "p.x, p.y, p.z" ? "p" : vector) + ")"};
      }
      case kRound: return called(glsl ? "roundEven" : "round", a);
      case kAtan2: return called(glsl ? "atan" : "atan2", a);
      default: return called(function_for(node.op), a);
    }
  }

  std::string function_for(Op op) {
    if (definition(op) == nullptr) return std::string(name(op));
    const auto [entry, fresh] =
        defined_.try_emplace(definition(op), names_.prefix + "_" + std::string(name(op)));
    if (fresh) helpers += "float " + entry->second + definition(op) + "\n";
    return entry->second;
  }

  std::string helper_for(const Function* function) {
    const auto* exportable = dynamic_cast<const Exportable*>(function);
    if (exportable == nullptr) {
      throw std::invalid_argument("a grid, mesh or texture holds data that cannot be written as shader code");
    }
    const auto [entry, fresh] =
        defined_.try_emplace(function, names_.prefix + "_part" + std::to_string(defined_.size()));
    if (fresh) helpers += exportable->shader(language_, entry->second) + "\n";
    return entry->second;
  }

  Language language_;
  const ShaderNames& names_;
  std::map<const void*, std::string> defined_;  // the name of each helper
  int variables_ = 0;
};

}  // namespace

std::string vector_type(Language language, int size) {
  return (language == Language::kGlsl ? "vec" : "float") + std::to_string(size);
}

std::string literal(Language language, double number) {
  if (std::isnan(number))
    return language == Language::kGlsl ? "uintBitsToFloat(0x7fc00000u)" : "asfloat(0x7fc00000u)";
  std::array<char, 32> buffer{};
  const auto rounded =
      static_cast<float>(std::clamp(number, -1e38, 1e38));  // there is no literal for infinity
  const std::string text(buffer.data(),
                         std::to_chars(buffer.data(), buffer.data() + buffer.size(), rounded).ptr);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

ShaderSource shader_source(const Expr& result, Language language, const ShaderNames& names) {
  Writer writer(language, names);
  std::string body;
  const std::string value = writer.write({result}, names.inputs, body)[0].text;
  return {writer.helpers, body + "    return " + value + ";\n"};
}

}  // namespace shadecast::expr
