#include "cuda/frame_kernel.h"

#include <algorithm>
#include <stdexcept>

#include "cuda/transparency.h"
#include "expr/codegen/device_program.h"
#include "render/sampler.h"

namespace shadecast::cuda {
namespace {

struct FrameOptions {
  std::vector<std::string> outputs;
  bool occluded_lighting = false;
  bool single_pass = false;  // one ray gives every output
  std::shared_ptr<const expr::Program> finish{};
  int64_t finish_offset = 0;

  int find_output(const std::string& name) const {
    const auto found = std::ranges::find(outputs, name);
    return found == outputs.end() ? -1 : static_cast<int>(found - outputs.begin());
  }
  bool has_color() const { return find_output("color") >= 0; }
  bool has_geometry() const { return outputs.size() > (has_color() ? 1 : 0); }
};

void store_geometry(const SceneKernel& kernel, const FrameOptions& options, const Pixel& pixel,
                    const WorldRay& ray, const WorldHit& hit,
                    const std::function<Floats()>& get_ambient_visibility) {
  const Mask is_hit = hit.object >= 0;
  for (int array = 0; array < std::ssize(options.outputs); ++array) {
    const std::string& name = options.outputs[array];
    if (name == "depth") {
      pixel.store<float>(array, {convert<float>(hit.t)});
    } else if (name == "distance") {
      pixel.store<float>(array, {convert<float>(hit.t * hn::Sqrt(ray.direction.dot(ray.direction)))});
    } else if (name == "normal") {
      pixel.store<float>(array, {hit.normal.x, hit.normal.y, hit.normal.z});
    } else if (name == "position") {
      const auto [x, y, z] =
          choose(is_hit, ray.origin + ray.direction * hit.t, Vec3<Doubles>{hit.t, hit.t, hit.t});
      pixel.store<double>(array, {x, y, z});
    } else if (name == "object_id") {
      const auto get_id = [&] { return kernel.get_instance(hit.object).get(&DeviceInstance::id); };
      pixel.store<int32_t>(array, {compute_if_any(is_hit, Ints(-1), get_id)});
    } else if (name == "primitive_id") {
      pixel.store<int32_t>(array, {hit.primitive});
    } else if (name == "uv") {
      const auto [u, v] = compute_uv(kernel, hit);
      pixel.store<float>(array, {u, v});
    } else if (name == "ambient_occlusion") {
      pixel.store<float>(array, {compute_if_any(is_hit, all(1), get_ambient_visibility)});
    } else if (name == "steps") {
      pixel.store<int32_t>(array, {convert<int32_t>(hit.steps)});
    } else if (name == "exhausted") {
      pixel.store<bool>(array, {hit.stalled_at < hit.t});
    } else if (name != "color") {
      throw std::logic_error("a frame has no output '" + name + "'");
    }
  }
}

void store_color(const FrameOptions& options, const Pixel& pixel, const Premultiplied& sum) {
  std::array<Floats, 4> rgba =
      resolve_pixel(sum, convert<float>(SceneKernel::get(&SceneArguments::sample_count)),
                    SceneKernel::get_header().at(&SceneArguments::background));
  if (options.finish) {
    std::ranges::copy(
        emit_device_program<Floats>(*options.finish, false, get_arguments() + options.finish_offset,
                                    {rgba[0], rgba[1], rgba[2]}),
        rgba.begin());
  }
  store_float4(pixel.locate(options.find_output("color"), 16), rgba);
}

// A pass is one camera ray. Those of the colour's samples come first, and the last one gives the other
// outputs.
void emit_frame_pixel(const SceneKernel& kernel, const FrameOptions& options, const Pixel& pixel) {
  const Variable<Premultiplied> sum(make_zero<Premultiplied>());
  const auto emit_pass = [&](Ints pass, Mask is_color_pass, Mask is_last_pass) {
    const auto offset = SceneKernel::get_element<SampleOffset>(&SceneArguments::sample_offsets_offset, pass);
    const Doubles x = convert<double>(pixel.column) + offset[0].get(),
                  y = convert<double>(pixel.row) + offset[1].get();
    const auto get_size = [](int32_t ImageArguments::* side) {
      return convert<float>(SceneKernel::get(side));
    };
    const CameraSample sample{SceneKernel::generate_view_ray(x, y),
                              {convert<float>(x) / get_size(&ImageArguments::width),
                               1.0F - convert<float>(y) / get_size(&ImageArguments::height)},
                              compute_rotation_index(pixel, hn::IfThenElseZero(is_color_pass, pass))};
    const Variable<WorldHit> nearest(trace_opaque(kernel, sample.ray, {}));
    const Premultiplied layers = resolve_transparency(kernel, sample, nearest, is_color_pass,
                                                      options.has_color(), options.occluded_lighting);
    const WorldHit hit = nearest.get();
    const ShadedSurface surface =
        compute_if_any(is_color_pass & (hit.object >= 0), make_zero<ShadedSurface>(), [&] {
          return shade_surface(kernel, {sample.ray, hit, sample.screen_uv}, sample.rotation,
                               options.occluded_lighting);
        });
    sum.set_where(is_color_pass, add_sample(sum.get(), layers, surface.is_drawn, surface.color));
    emit_if(is_last_pass & options.has_geometry(), [&] {
      store_geometry(kernel, options, pixel, sample.ray, hit, [&] {
        if (options.single_pass && options.has_color() && options.occluded_lighting)
          return surface.ambient_visibility;
        return compute_ambient_visibility(kernel, make_surface_point(sample.ray, hit, -1, sample.rotation));
      });
    });
  };
  if (options.single_pass) {
    emit_pass(0, options.has_color(), true);
  } else {
    const Ints pass_count = SceneKernel::get(&SceneArguments::pass_count);
    emit_for(0, pass_count, [&](Ints pass) {
      emit_if((pass & 7) == 7, [&] { break_if(is_cancelled()); });
      emit_pass(pass, pass < SceneKernel::get(&SceneArguments::sample_count), pass == pass_count - 1);
    });
  }
  if (options.has_color()) store_color(options, pixel, sum.get());
}

}  // namespace

KernelJob prepare_frame(std::shared_ptr<const DeviceScene> scene, const Look& look, const PixelRays& camera,
                        const RenderSettings& settings, const std::vector<std::string>& outputs) {
  FrameOptions options{outputs};
  const bool has_color = options.has_color(), has_transparency = scene->has_transparency;
  if ((has_color || has_transparency) && !look.programs)
    throw std::logic_error("every object needs a material");
  options.occluded_lighting = has_color && settings.occluded_lighting;
  SceneJobWriter writer(std::move(scene), *look.casters, look.programs, has_color, camera, settings.epsilon);
  writer.add_flag(has_color && look.finish);
  if (has_color && look.finish) {
    options.finish = std::make_shared<const expr::Program>(*look.finish);
    options.finish_offset = writer.add_program(*options.finish).offset;
  }

  SceneArguments& header = writer.header;
  header.sample_count = has_color ? settings.samples : 1;
  header.background = look.background;
  writer.sample_offsets = compute_sample_offsets(header.sample_count);
  if (has_color && options.has_geometry() && (settings.samples > 1 || has_transparency))
    writer.sample_offsets.push_back({0.5, 0.5});
  header.pass_count = static_cast<int32_t>(writer.sample_offsets.size());
  options.single_pass = header.pass_count == 1;
  if (options.occluded_lighting || options.find_output("ambient_occlusion") >= 0) {
    header.occlusion = settings.occlusion;
    header.min_occlusion_cosine = std::sqrt(compute_spiral_area(0, settings.occlusion.samples));
  }
  writer.add_flag(options.single_pass);
  writer.add_flag(options.occluded_lighting);
  KernelJob job = writer.finish(look.lights, [options](const SceneKernel& kernel, const Pixel& pixel) {
    emit_frame_pixel(kernel, options, pixel);
  });
  for (const std::string& name : outputs) job.structure.append(" ").append(name);
  return job;
}

}  // namespace shadecast::cuda
