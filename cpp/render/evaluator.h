// Running materials over a batch of hits: once for each program, on the lanes that use it.
#pragma once

#include "render/attributes.h"
#include "render/compositing.h"

namespace shadecast {

class Evaluator {
 public:
  // The lanes of one program. Those up to padded(count) repeat the last.
  struct Batch {
    int group, count;
    bool one_material;
    std::array<uint8_t, kBatch> lanes;
  };

  Evaluator(const Scene& scene, const Programs& programs)
      : scene_(scene), programs_(programs), palette_(*programs.palette) {}

  // Turns to these hits, which need their details and must outlive the work on them.
  void load(const Rays& rays, const Hits& hits);

  const Material* material(int lane) const { return materials_[lane]; }  // null for a miss
  std::span<const Batch> batches() const { return batches_; }
  bool lit(const Material& material) const {
    return palette_.groups[material.group].shader->light.has_value();
  }

  // The hits have moved, but are on the same materials.
  void forget() { ready_ = inputs_from(kScreenUv, kOpenness); }

  // Works out these attributes, unless it has already.
  void prepare(InputSet wanted);

  // From 0 to 1; 0 for a miss.
  void find_alpha(Column<float>& alpha);

  // Sets the first `channels` of `color`, under lights that shine as given; 0 for a miss.
  void find_color(std::span<const Incident> lights, int channels, Rgba& color);

  Attributes attributes;  // the caller sets the screen's coordinates and the openness

 private:
  void feed(const Stage& stage, const Batch& batch, Column<float>* inputs);

  const Scene& scene_;
  const Programs& programs_;
  const Palette& palette_;
  const Rays* rays_ = nullptr;
  const Hits* hits_ = nullptr;
  InputSet ready_ = 0;
  std::array<const Material*, kBatch> materials_;
  std::vector<Batch> batches_;
};

}  // namespace shadecast
