// The materials of a scene's objects, and their programs for one frame.
#pragma once

#include "render/pattern.h"
#include "render/shader.h"

namespace shadecast {

struct Appearance;

enum class Role : uint8_t { kSurface, kOccluder, kMask, kVolume };

// What a material does apart from its colour.
struct Traits {
  Role role;
  bool sheer;         // a ray may pass through it
  bool nearest_only;  // of its object's surfaces, only the nearest visible one is blended
  uint32_t mask;      // what a mask sets in the pixels that it covers
  uint32_t inside;    // if not 0, it shows only where one of these is set,
  uint32_t outside;   // and it never does where one of these is
  int steps;          // through a volume

  bool shows_in(uint32_t stencil) const {
    return role != Role::kMask && (inside == 0 || (stencil & inside) != 0) && (stencil & outside) == 0;
  }
};

struct Material {
  int group, member;
  Traits traits;
};

// The materials that one or more objects have: one, or as many as a mesh's faces refer to.
struct Outfit {
  int first_material, count;
  std::shared_ptr<const Appearance> appearance;  // null for a field
  bool sheer = false, masks = false;             // whether any of them is
};

// The materials that share a program.
struct Group {
  std::shared_ptr<const Shader> shader;
  std::shared_ptr<const Family> family;
};

struct Palette {
  Palette(std::vector<Group> all_groups, std::vector<Material> all_materials, std::vector<Outfit> all_outfits,
          std::vector<int> worn);

  const Outfit& outfit(int object) const { return outfits[outfit_of_object[object]]; }

  std::vector<Group> groups;
  std::vector<Material> materials;
  std::vector<Outfit> outfits;
  std::vector<int> outfit_of_object;
};

// A palette with the values of its parameters.
struct Programs {
  struct OfGroup {
    expr::Program coverage, surface;
    std::optional<expr::Program> light;
  };

  Programs(std::shared_ptr<const Palette> source, const expr::Parameters& parameters);

  std::shared_ptr<const Palette> palette;
  std::vector<OfGroup> groups;
};

}  // namespace shadecast
