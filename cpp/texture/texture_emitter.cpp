// A texture lookup as inline IR.
#include <utility>

#include "expr/codegen/tape_emitter.h"
#include "texture/texture.h"

namespace shadecast {
namespace texture_emitter {
namespace {

using namespace expr::codegen;
using expr::Function;

using Quad = std::array<Floats, 4>;

Quad multiply_add(const Quad& a, Floats factor, Quad sum) {
  for (int i = 0; i < 4; ++i) sum[i] = hn::MulAdd(a[i], factor, sum[i]);
  return sum;
}

Quad operator/(Quad quad, Floats divisor) {
  for (Floats& component : quad) component = component / divisor;
  return quad;
}

#include "texture/filter-inl.h"

struct TextureRecord {
  MipLayout layout;
  const void* texels;
};

template <class T, bool kByAlpha>
Quad emit_filter(const Texture& texture, const Address& record, const Function::EmittedValues& in) {
  const Record<MipLayout> layout{{record}};
  const Table<T> texels{{load_pointer(record + offsetof(TextureRecord, texels))}};
  const Filter filter = texture.sampler.filter;
  using Mean = TexelMean<T, kByAlpha, Floats>;
  const auto add_level = [&](Mean mean, Floats level, Floats level_weight) {
    visit_taps(layout, texture.sampler, texture.outputs, in[0], in[1], level, level_weight,
               [&](int corner, Ints start, Floats weight) {
                 if (filter == Filter::kNearest && corner > 0) return;
                 Quad texel = make_zero<Quad>();
                 for (int i = 0; i < texture.outputs; ++i) texel[i] = convert<float>((texels + i)[start]);
                 mean.add(texel, filter == Filter::kNearest ? all(1) : weight);
               });
    return mean;
  };
  if (filter != Filter::kMipmap) return add_level({}, 0, 1).get_result() / kFullScale<T>;
  const Floats level = clamp_level(layout, in[2]), finer = hn::Floor(level), fraction = level - finer;
  const Mean first = add_level({}, finer, all(1) - fraction);
  const Mean both =
      compute_if_any(fraction > 0.0F, first, [&] { return add_level(first, hn::Ceil(level), fraction); });
  return both.get_result() / kFullScale<T>;
}

Quad emit_texel(const Texture& texture, const Address& record, const Function::EmittedValues& in) {
  // An approximate quotient would not give exactly 1 for a full-scale texel.
  const bool approximate = std::exchange(get_builder().approximate, false);
  const Quad result = std::visit(
      [&]<class T>(const std::vector<T>&) {
        return texture.sampler.by_alpha && texture.sampler.filter != Filter::kNearest
                   ? emit_filter<T, true>(texture, record, in)
                   : emit_filter<T, false>(texture, record, in);
      },
      texture.texels.values);
  get_builder().approximate = approximate;
  return result;
}

// The samples at the low and high end of the box along u, and then along v. A loop emits the filter once.
Function::EmittedValues emit_slopes(const Texture& texture, const Address& record,
                                    const Function::EmittedValues& in) {
  const Record<MipLayout> layout{{record}};
  const std::array sizes{convert<float>(layout.get(&MipLayout::width)),
                         convert<float>(layout.get(&MipLayout::height))};
  const Variable<std::array<Quad, 4>> samples(make_zero<std::array<Quad, 4>>());
  emit_for(0, 4, [&](Ints index) {
    Function::EmittedValues point = in;
    for (int i = 0; i < 4; ++i)
      point[i / 2] =
          choose(index == i, get_box_end(in[i / 2], sizes[i / 2], i % 2 == 0 ? -1 : 1), point[i / 2]);
    const std::array previous = samples.get();
    samples.set({previous[1], previous[2], previous[3], emit_texel(texture, record, point)});
  });
  const std::array ends = samples.get();
  Function::EmittedValues partials;
  for (int i = 0; i < texture.outputs; ++i) {
    partials.insert(partials.end(), {compute_box_slope(ends[0][i], ends[1][i], sizes[0]),
                                     compute_box_slope(ends[2][i], ends[3][i], sizes[1]), all(0)});
  }
  return partials;
}

}  // namespace
}  // namespace texture_emitter

std::string Texture::get_structure() const {
  std::string structure = "texture";
  for (const int setting : {static_cast<int>(texels.values.index()), static_cast<int>(sampler.filter),
                            static_cast<int>(sampler.wrap[0]), static_cast<int>(sampler.wrap[1]),
                            static_cast<int>(sampler.by_alpha)})
    structure += std::to_string(setting);
  return structure;
}

size_t Texture::get_sample_record_size() const { return sizeof(texture_emitter::TextureRecord); }

void Texture::write_sample_record(const Owner& owner, expr::codegen::DataWriter& writer) const {
  texture_emitter::TextureRecord record{
      get_layout(),
      std::visit([&](const auto& values) -> const void* { return writer.memory.get_array(owner, values); },
                 texels.values)};
  record.layout.level_starts = writer.memory.get_array(owner, starts);
  writer.append(record);
}

Texture::EmittedValues Texture::emit_sample(const expr::codegen::Address& record, const EmittedValues& in,
                                            EmittedValues* partials) const {
  if (partials != nullptr) *partials = texture_emitter::emit_slopes(*this, record, in);
  const std::array channels = texture_emitter::emit_texel(*this, record, in);
  return {channels.begin(), channels.begin() + outputs};
}

}  // namespace shadecast
