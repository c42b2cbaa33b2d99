// A thread has no room for every layer. So each round enumerates them all, keeps the nearest few behind those
// of the round before, and blends these: a k-buffer (Bavoil and others 2007), repeated until none is left.
#include "cuda/transparency.h"

#include "expr/codegen/tape_emitter.h"
#include "render/walk.h"

namespace shadecast::cuda {
namespace {

constexpr int kLayersPerRound = 16;

// Layers at equal depths blend in the order of their enumeration.
struct LayerKey {
  Floats depth;
  Ints sequence;

  Mask operator<(const LayerKey& other) const {
    return (depth < other.depth) | ((depth == other.depth) & (sequence < other.sequence));
  }
};

struct Layer {
  LayerKey key;
  Vec3<Floats> color;
  Floats alpha;
};

class LayerBuffer {
 public:
  Mask is_blended(const LayerKey& key) const { return !(last_blended_.get() < key); }
  Mask is_full() const { return size_.get() == kLayersPerRound; }
  Mask is_postponed(const LayerKey& key) const {
    return compute_if_any(is_full(), Mask(false), [&] { return layers_.get(kLayersPerRound - 1).key < key; });
  }

  // The layer must be neither blended nor postponed. It may evict the furthest one.
  void insert(const Layer& layer) const {
    size_.set_where(!is_full(), size_.get() + 1);
    const Variable<Ints> index(size_.get() - 1);
    emit_loop([&] {
      break_if(index.get() == 0);
      const Layer before = layers_.get(index.get() - 1);
      break_if(before.key < layer.key);
      layers_.set(index.get(), before);
      index.set(index.get() - 1);
    });
    layers_.set(index.get(), layer);
  }

  void blend_into(const Variable<Premultiplied>& front) const {
    emit_for(0, size_.get(), [&](Ints index) {
      const Layer layer = layers_.get(index);
      front.set(add_layer_behind(front.get(), layer.color, layer.alpha));
      last_blended_.set(layer.key);
    });
    size_.set(0);
  }

 private:
  LocalArray<Layer> layers_{kLayersPerRound};
  Variable<Ints> size_{0};
  Variable<LayerKey> last_blended_{{-kInfinity, 0}};
};

class TransparencyPass {
 public:
  TransparencyPass(const SceneKernel& kernel, const CameraSample& sample, const Variable<WorldHit>& hit,
                   Mask blends, bool shades, bool occluded_lighting)
      : kernel_(kernel),
        sample_(sample),
        hit_(hit),
        blends_(blends),
        shades_(shades),
        occluded_lighting_(occluded_lighting),
        stencil_(compute_stencil()),
        end_(choose(hit.get().object < 0, sample.ray.t_max, compute_end(hit.get()))) {}

  // Round 0 finds where the ray stops, and the later ones collect the layers before that.
  Premultiplied run() const {
    const Variable<Premultiplied> blended(make_zero<Premultiplied>());
    emit_for(0, INT32_MAX, [&](Ints round) {
      sequence_.set(0);
      for_each_transparent(
          kernel_, sample_.ray, [&] { return end_.get(); },
          [&](Ints index) {
            const Mask is_volume = kernel_.scene->has_volumes
                                       ? kernel_.get_instance(index).get(&DeviceInstance::is_volume)
                                       : false;
            emit_if(
                is_volume, [&] { visit_volume(index, round > 0); },
                [&] { visit_surfaces(index, round > 0); });
          });
      const Mask has_more = choose(round == 0, blends_ & (sequence_.get() > 0), buffer_.is_full());
      buffer_.blend_into(blended);
      break_if((blended.get().alpha > 1 - kNegligible) | !(has_more & shades_));
      emit_if(round > 0, [&] { break_if(is_cancelled()); });
    });
    return blended.get();
  }

 private:
  // It leaves room for a surface that lies flush on the hit.
  Doubles compute_end(const WorldHit& hit) const { return hit.t + get_hit_margin(sample_.ray, hit); }

  ShadingPoint make_point(const WorldHit& hit) const { return {sample_.ray, hit, sample_.screen_uv}; }

  // As in a stencil buffer that is filled before anything is drawn, depth plays no part.
  Ints compute_stencil() const {
    if (!kernel_.scene->has_masks) return 0;
    const Variable<Ints> stencil(0);
    const auto add_surface = [&](const WorldHit& hit) {
      const MaterialRecord material(kernel_, hit);
      stencil.set_where(
          (evaluate_alpha(kernel_, make_point(hit), false) > 0.0F) & material.has_role(Role::kMask),
          stencil.get() | material.get_trait(&Traits::mask));
      return Mask(false);
    };
    for_each_transparent(
        kernel_, sample_.ray, [&] { return sample_.ray.t_max; },
        [&](Ints index) {
          emit_if(kernel_.get_instance(index).get(&DeviceInstance::has_mask),
                  [&] { for_each_hit(kernel_, index, sample_.ray, add_surface); });
        });
    return stencil.get();
  }

  void visit_surfaces(Ints instance, Mask collects) const {
    WorldRay ray = sample_.ray;
    ray.t_max = end_.get();
    const Variable<Floats> transmittance(1.0F);
    const MarchTotals totals = for_each_hit(kernel_, instance, ray, [&](const WorldHit& surface) {
      const MaterialRecord material(kernel_, surface);
      const Floats alpha = evaluate_alpha(kernel_, make_point(surface), false);
      const Mask is_visible = (alpha > 0.0F) & material.passes_stencil(stencil_);
      const Mask stops =
          is_visible & ((alpha > 1 - kNegligible) | material.has_role(Role::kOccluder) | !blends_);
      emit_if(stops & !collects, [&] {
        WorldHit replacement = surface;
        replacement.steps = hit_.get().steps;
        replacement.stalled_at = hit_.get().stalled_at;
        hit_.set(replacement);
        end_.set(compute_end(surface));
      });
      return compute_if_any(is_visible & !stops, stops, [&] {
        const LayerKey key{convert<float>(surface.t), sequence_.get()};
        sequence_.set(key.sequence + 1);
        emit_if(collects & shades_ & !(buffer_.is_blended(key) | buffer_.is_postponed(key)), [&] {
          if (!shades_) return;
          buffer_.insert(
              {key, shade_surface(kernel_, make_point(surface), sample_.rotation, occluded_lighting_).color,
               alpha});
        });
        transmittance.set(transmittance.get() * (1.0F - alpha));
        return (transmittance.get() < kNegligible) | material.get_trait(&Traits::nearest_only);
      });
    });
    WorldHit hit = hit_.get();
    hit.steps += totals.steps;
    hit.stalled_at = hn::Min(hit.stalled_at, totals.stalled_at);
    hit_.set_where(!collects, hit);
  }

  // The iteration goes on past opaque surfaces, because only its exit shows that a ray began inside a volume.
  void visit_volume(Ints instance, Mask collects) const {
    if (!shades_) return;
    sequence_.set(sequence_.get() + 1);
    emit_if(collects, [&] {
      WorldRay ray = sample_.ray;
      ray.t_max = double{kInfinity};
      const Doubles end = hn::Min(hit_.get().t, sample_.ray.t_max);
      const Variable<Doubles> entry(ray.t_min);
      for_each_hit(kernel_, instance, ray, [&](const WorldHit& surface) {
        const Doubles exit = hn::Min(surface.t, end);
        emit_if(is_exit(ray, surface) & (exit > entry.get()),
                [&] { add_slices(instance, entry.get(), exit); });
        entry.set(surface.t);
        return surface.t >= end;
      });
    });
  }

  // Each slice is taken as uniform, with the values at its middle.
  void add_slices(Ints instance, Doubles entry, Doubles exit) const {
    const Doubles speed = hn::Sqrt(sample_.ray.direction.dot(sample_.ray.direction));
    WorldHit point = make_world_miss();
    point.object = instance;
    point.normal = convert<float>(sample_.ray.direction * (-1.0 / speed));
    const MaterialRecord material(kernel_, point);
    const Ints slice_count = material.get_trait(&Traits::steps), first_sequence = sequence_.get();
    const Doubles step = (exit - entry) / convert<double>(slice_count);
    sequence_.set(first_sequence + slice_count);
    emit_for(0, hn::IfThenElseZero(material.passes_stencil(stencil_), slice_count), [&](Ints slice) {
      point.t = entry + step * (convert<double>(slice) + 0.5);
      const LayerKey key{convert<float>(point.t), first_sequence + slice};
      break_if(buffer_.is_postponed(key));
      emit_if(!buffer_.is_blended(key), [&] {
        const auto [red, green, blue, density] = evaluate_volume(kernel_, make_point(point));
        const Floats optical_depth = compute_optical_depth(density, convert<float>(step * speed));
        const Floats exponent = hn::Neg(optical_depth);
        const Floats alpha =
            compute_opacity(optical_depth, emit_operation(expr::Op::kExp, exponent, exponent, exponent));
        emit_if(alpha > 0.0F,
                [&, color = Vec3<Floats>{red, green, blue}] { buffer_.insert({key, color, alpha}); });
      });
    });
  }

  const SceneKernel& kernel_;
  const CameraSample& sample_;
  const Variable<WorldHit>& hit_;
  Mask blends_;
  bool shades_, occluded_lighting_;
  Ints stencil_;
  Variable<Doubles> end_;
  Variable<Ints> sequence_{0};  // of the next layer
  LayerBuffer buffer_;
};

}  // namespace

Premultiplied resolve_transparency(const SceneKernel& kernel, const CameraSample& sample,
                                   const Variable<WorldHit>& hit, Mask blends, bool shades,
                                   bool occluded_lighting) {
  if (!kernel.scene->has_transparency) return make_zero<Premultiplied>();
  return TransparencyPass(kernel, sample, hit, blends, shades, occluded_lighting).run();
}

}  // namespace shadecast::cuda
