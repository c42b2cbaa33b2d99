#include "render/palette.h"

namespace shadecast {

Palette::Palette(std::vector<Group> all_groups, std::vector<Material> all_materials,
                 std::vector<Outfit> all_outfits, std::vector<int> worn)
    : groups(std::move(all_groups)),
      materials(std::move(all_materials)),
      outfits(std::move(all_outfits)),
      outfit_of_object(std::move(worn)) {
  for (Outfit& each : outfits) {
    for (int i = 0; i < each.count; ++i) {
      const Traits& traits = materials.at(each.first_material + i).traits;
      each.sheer |= traits.sheer;
      each.masks |= traits.role == Role::kMask;
    }
  }
}

Programs::Programs(std::shared_ptr<const Palette> source, const expr::Parameters& parameters)
    : palette(std::move(source)) {
  for (const auto& [shader, family] : palette->groups) {
    expr::Parameters values = family->shared;
    values.insert(parameters.begin(), parameters.end());
    groups.push_back({shader->coverage.program(values), shader->surface.program(values),
                      shader->light ? std::optional(shader->light->program(values)) : std::nullopt});
  }
}

}  // namespace shadecast
