#include "render/evaluator.h"

#include <cstring>
#include <numeric>

#include "expr/interpreter.h"
#include "render/appearance.h"

namespace shadecast {
namespace {

static_assert(kBatch <= 256, "a lane's number is a byte");

const Column<float>& column_of(const Incident& light, int source) {
  if (source == kLightShadow) return light.visibility;
  return source < kLightColor ? light.direction[source - kLightDirection] : light.color[source - kLightColor];
}

void gather(const Column<float>& from, const Evaluator::Batch& batch, Column<float>& to) {
  if (batch.count == kBatch) return void(std::memcpy(to.data(), from.data(), sizeof to));
  for (int i = 0; i < padded(batch.count); ++i) to[i] = from[batch.lanes[i]];
}

void add_to(const Column<float>& from, const Evaluator::Batch& batch, Column<float>& to) {
  if (batch.count == kBatch) {
#pragma omp simd
    for (int i = 0; i < kBatch; ++i) to[i] += from[i];
    return;
  }
  for (int i = 0; i < batch.count; ++i) to[batch.lanes[i]] += from[i];
}

}  // namespace

void Evaluator::load(const Rays& rays, const Hits& hits) {
  rays_ = &rays;
  hits_ = &hits;
  forget();
  batches_.clear();
  for (int begin = 0, end = 0; begin < rays.count; begin = end) {
    const int object = hits.object[begin];
    const Outfit* outfit = object < 0 ? nullptr : &palette_.outfit(object);
    const bool by_face = outfit != nullptr && outfit->count > 1;
    const auto choice = [&](int i) {
      return by_face ? outfit->appearance->face_materials[hits.primitive[i]] : 0;
    };
    while (end < rays.count && hits.object[end] == object && choice(end) == choice(begin)) ++end;
    const Material* material =
        outfit == nullptr ? nullptr : &palette_.materials[outfit->first_material + choice(begin)];
    std::fill(materials_.begin() + begin, materials_.begin() + end, material);
    if (material == nullptr) continue;
    auto batch = std::ranges::find(batches_, material->group, &Batch::group);
    if (batch == batches_.end())
      batch = batches_.insert(batch, {material->group, 0, true, {static_cast<uint8_t>(begin)}});
    batch->one_material &= materials_[batch->lanes[0]]->member == material->member;
    std::iota(batch->lanes.begin() + batch->count, batch->lanes.begin() + batch->count + (end - begin),
              begin);
    batch->count += end - begin;
  }
  for (Batch& each : batches_) {
    std::fill(each.lanes.begin() + each.count, each.lanes.begin() + padded(each.count),
              each.lanes[each.count - 1]);
  }
}

void Evaluator::prepare(InputSet wanted) {
  if ((wanted & ~ready_) != 0)
    ready_ |= find_attributes(scene_, palette_, *rays_, *hits_, wanted & ~ready_, attributes);
}

void Evaluator::feed(const Stage& stage, const Batch& batch, Column<float>* inputs) {
  prepare(stage.reads);
  const Family& family = *palette_.groups[batch.group].family;
  for (const int source : stage.sources) {
    Column<float>& input = *inputs++;
    if (source < kFirstSlot) {
      gather(attributes[source], batch, input);
      continue;
    }
    const auto constant = [&](int i) {
      return family.table[materials_[batch.lanes[i]]->member * family.varying.size() + source - kFirstSlot];
    };
    if (batch.one_material) std::fill_n(input.begin(), padded(batch.count), constant(0));
    for (int i = 0; i < padded(batch.count) && !batch.one_material; ++i) input[i] = constant(i);
  }
}

void Evaluator::find_alpha(Column<float>& alpha) {
  alpha.fill(0);
  for (const Batch& batch : batches_) {
    expr::Interpreter machine(programs_.groups[batch.group].coverage);
    feed(palette_.groups[batch.group].shader->coverage, batch, machine.inputs());
    add_to(machine.run(batch.count), batch, alpha);
  }
#pragma omp simd
  for (int i = 0; i < kBatch; ++i) alpha[i] = alpha[i] > 0 ? std::min(alpha[i], 1.0F) : 0;
}

void Evaluator::find_color(std::span<const Incident> lights, int channels, Rgba& color) {
  std::fill_n(color.begin(), channels, Column<float>{});
  for (const Batch& batch : batches_) {
    const Shader& shader = *palette_.groups[batch.group].shader;
    const Programs::OfGroup& programs = programs_.groups[batch.group];
    expr::Interpreter surface(programs.surface);
    feed(shader.surface, batch, surface.inputs());
    surface.run(batch.count);
    for (int channel = 0; channel < channels; ++channel)
      add_to(surface.output(channel), batch, color[channel]);
    if (!shader.light || !programs.light || lights.empty()) continue;

    expr::Interpreter machine(*programs.light);
    const std::vector<int>& sources = shader.light->sources;
    size_t of_light = 0;  // the light's own inputs come first
    while (of_light < sources.size() && sources[of_light] < kFirstCarried) ++of_light;
    for (size_t i = of_light; i < sources.size(); ++i) {
      std::copy_n(surface.output(sources[i] - kFirstCarried).begin(), padded(batch.count),
                  machine.inputs()[i].begin());
    }
    for (const Incident& light : lights) {
      for (size_t i = 0; i < of_light; ++i) gather(column_of(light, sources[i]), batch, machine.inputs()[i]);
      machine.run(batch.count);
      for (int channel = 0; channel < 3; ++channel) add_to(machine.output(channel), batch, color[channel]);
    }
  }
}

}  // namespace shadecast
