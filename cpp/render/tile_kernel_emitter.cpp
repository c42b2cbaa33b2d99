#include <numeric>

#include "render/tile_kernel.h"
#include "scene/ray_transform_emitter.h"
#include "sdf/march/wavefront_emitter.h"

namespace shadecast {
namespace emitted {
namespace {

using Arguments = TileKernelArguments;

#include "scene/tile_rays-inl.h"

// What the kernel keeps on its stack.
struct TileScratch {
  LocalRays rays;
  LocalHits hits;
  std::array<Column<float>, sdf::kSphereColumns> state;
  Column<float> offset, scale;  // s = offset + local t * scale
};

std::string format_shuffle_mask(const std::vector<int>& indices) {
  std::string text = "<" + std::to_string(indices.size()) + " x i32> <";
  for (const int index : indices)
    text.append(text.back() == '<' ? "i32 " : ", i32 ").append(std::to_string(index));
  return text + ">";
}

struct Pixel {
  Floats depth;
  Vec3<Floats> normal;
  Ints object_id;
};

// One of the images, in which a vector's lanes are whole rows of a block.
class ImageEmitter {
 public:
  ImageEmitter(const Address& pointer, Longs row_pixels, int channel_count)
      : first_pixel_{load_pointer(pointer)}, row_pixels_(row_pixels), channel_count_(channel_count) {}

  // Requests the cache lines of one row of the tile. The tile's vectors together request them all.
  void prefetch(Ints first_lane) const {
    IrBuilder& builder = get_builder();
    builder.declare("declare void @llvm.prefetch.p0(ptr, i32, i32, i32)");
    emit_if(is_requested() & (first_lane % kTileSide == 0), [&] {
      const Address address = get_pixel_address(0, first_lane / kTileSide);
      for (int64_t line = 0; line <= channel_count_; ++line) {
        const Pointer pointer = (address + std::max<int64_t>(line * 64 - 1, 0)).get_pointer();
        builder.emit_statement("call void @llvm.prefetch.p0(" + builder.get_typed_text(pointer.handle) +
                               ", i32 0, i32 2, i32 1)");
      }
    });
  }

  // Interleaves the channels, of which there are 1 or 3.
  void store(Ints first_lane, const IrBuilder::Handles& channels) const {
    IrBuilder& builder = get_builder();
    const int lane_count = builder.lane_count;
    const std::string element = builder.get_type_text(channels[0].type, false);
    const auto shuffle = [&](const std::string& a, const std::string& b, const std::vector<int>& indices) {
      const Handle result = builder.emit(
          Type::kMask, false, "shufflevector " + a + ", " + b + ", " + format_shuffle_mask(indices));
      return "<" + std::to_string(indices.size()) + " x " + element + "> " + builder.get_text(result);
    };
    emit_if(is_requested(), [&] {
      const auto get_channel = [&](int index) {
        return builder.get_typed_text(builder.broadcast(channels[std::min(index, channel_count_ - 1)]));
      };
      std::vector<int> both(size_t{2} * lane_count);
      std::iota(both.begin(), both.end(), 0);
      const std::string first_two = shuffle(get_channel(0), get_channel(1), both),
                        third = shuffle(get_channel(2), get_channel(2), both);
      const Ints block = first_lane >> 4, x = (block & 3) * kBlockSide,
                 y = (block >> 2) * kBlockSide + ((first_lane & (kPixelsPerBlock - 1)) >> 2);
      for (int row = 0; row * kBlockSide < lane_count; ++row) {
        std::vector<int> indices;
        for (int column = 0; column < kBlockSide; ++column) {
          const int lane = row * kBlockSide + column;
          for (int channel = 0; channel < channel_count_; ++channel)
            indices.push_back(channel * lane_count + lane);
        }
        const std::string pixels = shuffle(first_two, third, indices);
        builder.emit_statement("store " + pixels + ", " +
                               builder.get_typed_text(get_pixel_address(x, y + row).get_pointer().handle) +
                               ", align 4");
      }
    });
  }

 private:
  Mask is_requested() const {
    IrBuilder& builder = get_builder();
    return Mask(builder.emit(Type::kMask, false,
                             "icmp ne " + builder.get_typed_text(first_pixel_.base.handle) + ", null"));
  }

  Address get_pixel_address(Ints x, Ints y) const {
    return first_pixel_.advance((convert<int64_t>(y) * row_pixels_ + convert<int64_t>(x)).handle,
                                int64_t{4} * channel_count_);
  }

  Address first_pixel_;
  Longs row_pixels_;
  int channel_count_;
};

class TileEmitter {
 public:
  TileEmitter(const sdf::MarchedField& representative, const Address& arguments)
      : arguments_{{arguments}},
        tile_{{load_address(&Arguments::rays)}},
        scratch_{{{get_builder().make_operand(
            Type::kPointer,
            get_builder().allocate("[" + std::to_string(sizeof(TileScratch)) + " x i8], align 64"))}}},
        rays_(scratch_.get_member(&TileScratch::rays)),
        hits_(scratch_.get_member(&TileScratch::hits)),
        wavefront_(representative, load_address(&Arguments::field_data), sdf::KernelKind::kTile, rays_,
                   scratch_.get_member(&TileScratch::state).address),
        depth_(make_image(&Arguments::depth, 1)),
        normal_(make_image(&Arguments::normal, 3)),
        object_ids_(make_image(&Arguments::object_ids, 1)) {}

  Ints emit() const {
    emit_store(rays_.get_member(&LocalRays::tolerance_growth).address,
               tile_.get(&TileRays::tolerance_growth).handle, 0);
    const LocalArray<TileDirection> measured(kBatch / get_builder().lane_count);
    const Variable<Longs> candidate_vectors(int64_t{0}, false), active_vectors(int64_t{0}, false),
        hit_vectors(int64_t{0}, false);
    emit_for_each_vector([&](const ColumnVector& vector) {
      for (const ImageEmitter* image : {&depth_, &normal_, &object_ids_}) image->prefetch(vector.first_lane);
      vector.store(wavefront_.get_column(sdf::kStatus), -1);
      const Mask may_hit = load_per_block(vector, tile_.at(&TileRays::skip_s)) < kInfinity;
      candidate_vectors.set(candidate_vectors.get() | vector.get_bit_if_any(may_hit));
      measured.set(vector.index, measure_tile_direction(load_tile_lanes(vector)));
    });
    emit_for_each_group(candidate_vectors.get(), 1, [&](std::span<const ColumnVector> group) {
      const Mask active = generate_rays(group[0], measured.get(group[0].index));
      active_vectors.set(active_vectors.get() | group[0].get_bit_if_any(active));
    });
    wavefront_.run_passes(active_vectors, Variable<Ints>(0, false), arguments_.get(&Arguments::max_steps),
                          nullptr);
    emit_for_each_vector([&](const ColumnVector& vector) {
      hit_vectors.set(hit_vectors.get() | vector.get_bit_if_any(is_hit(vector)));
    });
    wavefront_.refine_hits(hit_vectors.get(), hits_);
    emit_for_each_vector([&](const ColumnVector& vector) {
      const Pixel miss{kInfinity, make_zero<Vec3<Floats>>(), -1},
          pixel = compute_if_any(is_hit(vector), miss, [&] { return transform_hits(vector, miss); });
      depth_.store(vector.first_lane, flatten(pixel.depth));
      normal_.store(vector.first_lane, flatten(pixel.normal));
      object_ids_.store(vector.first_lane, flatten(pixel.object_id));
    });
    emit_store(arguments_.at(&Arguments::failed_vectors).location.address,
               wavefront_.get_failed_vectors().handle, 0);
    return convert<int32_t>(wavefront_.get_failed_vectors() == 0);
  }

 private:
  template <class Member>
  Address load_address(Member Arguments::* member) const {
    return {load_pointer(arguments_.at(member).location.address)};
  }

  template <class Member>
  ImageEmitter make_image(Member Arguments::* member, int channel_count) const {
    return {arguments_.at(member).location.address, arguments_.get(&Arguments::row_pixels), channel_count};
  }

  static void emit_for_each_vector(const std::function<void(const ColumnVector&)>& body) {
    emit_for(0, kBatch / get_builder().lane_count, [&](Ints index) { body(ColumnVector(index)); });
  }

  template <class T>
  static Value<T> load_per_block(const ColumnVector& vector, Record<std::array<T, kBlocksPerTile>> values) {
    return values[vector.first_lane / kPixelsPerBlock].get();
  }

  Mask is_hit(const ColumnVector& vector) const {
    return vector.load(wavefront_.get_column(sdf::kStatus)) > 0;
  }

  TileLanes load_tile_lanes(const ColumnVector& vector) const {
    TileLanes lanes;
    for (int axis = 0; axis < 3; ++axis) {
      const auto load_per_pixel = [&](Record<TileRays::PerPixel> values) {
        return load_lanes<float>(values[vector.first_lane % kPixelsPerBlock].location.address);
      };
      lanes.origin[axis] = load_per_block(vector, tile_.at(&TileRays::origin)[axis]);
      lanes.direction[axis] = load_per_block(vector, tile_.at(&TileRays::direction)[axis]);
      lanes.origin_step[axis] = load_per_pixel(tile_.at(&TileRays::origin_step)[axis]);
      lanes.direction_step[axis] = load_per_pixel(tile_.at(&TileRays::direction_step)[axis]);
    }
    lanes.base_s = load_per_block(vector, tile_.at(&TileRays::base_s));
    lanes.near_s = load_per_block(vector, tile_.at(&TileRays::near_s));
    lanes.skip_s = load_per_block(vector, tile_.at(&TileRays::skip_s));
    lanes.far_s = load_per_block(vector, tile_.at(&TileRays::far_s));
    lanes.tolerance = load_per_block(vector, tile_.at(&TileRays::tolerance));
    return lanes;
  }

  // Returns the lanes that are not idle.
  Mask generate_rays(const ColumnVector& vector, const TileDirection& measured) const {
    const NormalizedRay<Floats> ray = generate_tile_ray(tile_, true, load_tile_lanes(vector), measured);
    vector.store_ray(
        rays_, {ray.origin, ray.direction, ray.start, ray.end, ray.skipped_distance, ray.tolerance, {}});
    vector.store(scratch_.get_member(&TileScratch::offset).address, ray.offset);
    vector.store(scratch_.get_member(&TileScratch::scale).address, ray.scale);
    return ray.end >= 0;
  }

  Pixel transform_hits(const ColumnVector& vector, const Pixel& miss) const {
    const Floats s = hn::MulAdd(vector.load(hits_.get_member(&LocalHits::t).address),
                                vector.load(scratch_.get_member(&TileScratch::scale).address),
                                vector.load(scratch_.get_member(&TileScratch::offset).address));
    const Floats depth = convert<float>(transform_hit_distance(
        true, convert<double>(s), load_per_block(vector, tile_.at(&TileRays::base_depth)),
        tile_.get(&TileRays::depth_per_unit), tile_.get(&TileRays::near), tile_.get(&TileRays::far),
        all_doubles(kInfinity)));
    const WorldNormal world = transform_hit_normal(
        {{load_address(&Arguments::space)}}, vector.load3(hits_.get_member(&LocalHits::normal).address), 0);
    return choose(depth < kInfinity, Pixel{depth, world.normal, arguments_.get(&Arguments::object_id)}, miss);
  }

  Record<Arguments> arguments_;
  Record<TileRays> tile_;
  Location<TileScratch> scratch_;
  Location<LocalRays> rays_;
  Location<LocalHits> hits_;
  sdf::emitted::WavefrontEmitter wavefront_;
  ImageEmitter depth_, normal_, object_ids_;
};

}  // namespace
}  // namespace emitted

expr::codegen::KernelSource emit_tile_kernel(const sdf::MarchedField& field, sdf::KernelKind /*kind*/) {
  const auto builder = sdf::emitted::make_simd_builder();
  sdf::emitted::define_simd_kernel("render_tile", [&](const emitted::Address& arguments) {
    return emitted::TileEmitter(field, arguments).emit();
  });
  return {builder->finish(), {"render_tile"}, true};
}

}  // namespace shadecast
