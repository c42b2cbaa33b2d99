// The kernels made of the formulas in spaces-inl.h, screen-inl.h and stereographic-inl.h.
#include "base/simd.h"
#include "space/kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "space/point_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "space/kernel-inl.h"
#include "space/screen-inl.h"
#include "space/stereographic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace shadecast::space::HWY_NAMESPACE {
namespace {

// For whole images. A row of x and a column of y broadcast against each other, so that no grid is ever
// stored.
template <auto kFormula, class Prepared, class... Depth>
auto on_grid(const Prepared& prepared, Depth... depth, Real x, Real y) {
  return kFormula(prepared, depth..., Vec2{x, y});
}

constexpr std::array kKernels{
    kernel<point_map, map_point>("points"),
    kernel<inverse_point_map, map_point>("inverse_points"),
    kernel<keep<Mat3>, map_direction>("directions"),
    kernel<keep<Mat3>, map_to_unit>("unit_directions"),
    kernel<inverse_linear, map_direction>("inverse_directions"),
    kernel<inverse_linear, map_to_unit>("inverse_unit_directions"),
    kernel<normal_matrix, map_to_unit>("normals"),
    kernel<inverse_normal_matrix, map_to_unit>("inverse_normals"),
    kernel<keep<Mat4>, to_clip>("to_clip"),
    kernel<inverse_point_map, from_clip>("from_clip"),
    kernel<surface_map, tangent_frame>("tangent_frame"),
    kernel<inverse_normal_matrix, tangent_to_object>("tangent_to_object"),
    kernel<normal_matrix, object_to_tangent>("object_to_tangent"),
    kernel<eye_of, view_direction>("view_direction"),
    kernel<eye_of, unit_view_direction>("unit_view_direction"),

    kernel<divided>("clip_to_ndc"),
    kernel<ndc_to_clip>("ndc_to_clip"),
    kernel<ndc_of, ndc_to_uv>("ndc_to_uv"),
    kernel<ndc_of, uv_to_ndc>("uv_to_ndc"),
    kernel<ndc_of, clip_to_uv>("clip_to_uv"),
    kernel<ndc_of, undivided_screen>("undivided_screen"),
    kernel<divided_screen>("divided_screen"),
    kernel<keep<Vec3>, uv_to_pixel>("uv_to_pixel"),
    kernel<keep<Vec3>, pixel_to_uv>("pixel_to_uv"),
    kernel<vertex_maps, vertex_positions>("vertex_positions"),
    kernel<interpolate<2, 1>>("interpolate_2x1"),
    kernel<interpolate<2, 2>>("interpolate_2x2"),
    kernel<interpolate<2, 3>>("interpolate_2x3"),
    kernel<interpolate<2, 4>>("interpolate_2x4"),
    kernel<interpolate<3, 1>>("interpolate_3x1"),
    kernel<interpolate<3, 2>>("interpolate_3x2"),
    kernel<interpolate<3, 3>>("interpolate_3x3"),
    kernel<interpolate<3, 4>>("interpolate_3x4"),

    kernel<keep<Mat<2>>, convert_depth>("convert_depth"),
    kernel<inverse_screen, depth_to_world>("depth_to_world"),
    kernel<inverse_screen, on_grid<depth_to_world, Screen, Real>>("depth_to_world_on_grid"),
    kernel<forward_screen, depth_to_distance>("depth_to_distance"),
    kernel<forward_screen, on_grid<depth_to_distance, Screen, Real>>("depth_to_distance_on_grid"),
    kernel<forward_screen, distance_to_depth>("distance_to_depth"),
    kernel<forward_screen, on_grid<distance_to_depth, Screen, Real>>("distance_to_depth_on_grid"),

    kernel<keep<Mat4>, push_depth>("push_depth"),
    kernel<ndc_of, push_stored_depth>("push_stored_depth"),
    kernel<ndc_of, clamp_depth>("clamp_depth"),
    kernel<outline, extrude<3>>("extrude_outline"),
    kernel<pixel_outline, extrude<2>>("extrude_outline_pixels"),

    kernel<keep<Mat4>, project>("project"),
    kernel<keep<RayCoefficients>, unproject>("unproject"),
    kernel<keep<RayCoefficients>, on_grid<unproject, RayCoefficients, Real>>("unproject_on_grid"),
    kernel<keep<RayCoefficients>, pixel_ray>("rays"),
    kernel<keep<RayCoefficients>, on_grid<pixel_ray, RayCoefficients>>("rays_on_grid"),
    kernel<keep<RayCoefficients>, unit_pixel_ray>("unit_rays"),
    kernel<keep<RayCoefficients>, on_grid<unit_pixel_ray, RayCoefficients>>("unit_rays_on_grid"),

    kernel<keep<Lamp>, onto_plane>("onto_plane"),
    kernel<keep<Lamp>, onto_sphere>("onto_sphere"),
    kernel<keep<Lamp>, through_wall>("through_wall"),
};

}  // namespace

std::span<const Kernel> list_point_kernels() { return kKernels; }

}  // namespace shadecast::space::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace shadecast::space {

HWY_EXPORT(list_point_kernels);

std::span<const Kernel> point_kernels() { return HWY_DYNAMIC_DISPATCH(list_point_kernels)(); }

}  // namespace shadecast::space
#endif
