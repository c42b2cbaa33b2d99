#include "sdf/meshing/meshing.h"

#include <atomic>
#include <random>

#include "base/threads.h"
#include "sdf/meshing/probing.h"

namespace shadecast::sdf::meshing {
namespace {

constexpr int64_t kBlocksPerTask = 32;

Probe make_probe(const Field& field, const Lattice& lattice) {
  const Eigen::Affine3d matrix = field.local_from_object *
                                 Eigen::Translation3d(Eigen::Vector3d(lattice.origin.data())) *
                                 Eigen::Scaling(lattice.cell);
  const Box local =
      transformed(matrix, {Eigen::Vector3d::Zero(), Eigen::Vector3i(lattice.nodes.data()).cast<double>()});
  const MarchedField marched = field.marched_field();
  // A formula that is no distance has no units in which to state its noise.
  const double slope = std::isfinite(marched.lipschitz) ? std::min(marched.lipschitz, 1.0F) : 0;
  const double size = local.min().cwiseAbs().cwiseMax(local.max().cwiseAbs()).maxCoeff();
  // Once it is pruned for marching, a value away from the surface has only the right sign.
  const float lipschitz = marched.program.cells ? kInfinity : marched.lipschitz;
  return {marched.program, plain(matrix), lipschitz, static_cast<float>(kRelativeNoise * size * slope)};
}

// The eighths of the cubes that the surface may pass through, in order.
std::vector<Place> halve(const Probe& probe, const Lattice& lattice, const std::vector<Place>& cubes,
                         int half) {
  constexpr int64_t kGrain = kBatch / 4;
  std::vector<std::vector<Place>> pieces((cubes.size() + kGrain - 1) / kGrain);
  parallel_for(std::ssize(cubes), kGrain, [&](int64_t begin, int64_t end) {
    std::vector<Place>& piece = pieces[begin / kGrain];
    for (int64_t index = 8 * begin; index < 8 * end; ++index) {
      Place corner = cubes[index / 8];
      bool within = true;
      for (int axis = 0; axis < 3; ++axis) {
        corner[axis] += static_cast<int>(index >> axis & 1) * half;
        within &= corner[axis] < lattice.nodes[axis];
      }
      if (within) piece.push_back(corner);
    }
    drop_empty_cubes(probe, half, piece);
  });
  std::vector<Place> kept;
  for (const std::vector<Place>& piece : pieces) kept.insert(kept.end(), piece.begin(), piece.end());
  return kept;
}

struct Descent {
  std::vector<Block> blocks;
  double weight;  // how many blocks each stands for
};

// Goes down an octree to the blocks near the surface. Where a level has more than `most` cubes, it goes on
// with a random sample of them (Knuth's estimate of a tree's size).
Descent descend(const Probe& probe, const Lattice& lattice, size_t most) {
  std::vector<Place> cubes{{0, 0, 0}};
  double weight = 1;
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed): the estimate is to be repeatable
  for (int side = static_cast<int>(std::bit_ceil<unsigned>(std::ranges::max(lattice.nodes))); side > kSide;
       side /= 2) {
    cubes = halve(probe, lattice, cubes, side / 2);
    if (cubes.size() <= most) continue;
    weight *= static_cast<double>(cubes.size()) / static_cast<double>(most);
    std::vector<Place> sample;
    std::sample(cubes.begin(), cubes.end(), std::back_inserter(sample), most, random);
    cubes = std::move(sample);
  }
  Descent result{std::vector<Block>(cubes.size()), weight};
  for (size_t i = 0; i < cubes.size(); ++i) result.blocks[i].corner = cubes[i];
  return result;
}

// Null if space was skipped that was not empty.
std::shared_ptr<mesh::Triangles> attempt(const Probe& probe, const Lattice& lattice,
                                         const std::function<void(double)>& report) {
  std::vector<Block> blocks = descend(probe, lattice, SIZE_MAX).blocks;
  double done = 0;
  const auto sweep = [&](double share, const auto& work) {
    const int64_t total = std::ssize(blocks),
                  step = std::max(total / 50, 64 * kBlocksPerTask * thread_count());
    for (int64_t first = 0; first < total; first += step) {
      const int64_t count = std::min(step, total - first);
      parallel_for(count, kBlocksPerTask, [&](int64_t begin, int64_t end) {
        work(std::span(blocks).subspan(first + begin, end - begin));
      });
      report(done += share * static_cast<double>(count) / static_cast<double>(total));
    }
  };
  std::vector<uint64_t> orders(blocks.size());
  std::ranges::transform(blocks, orders.begin(), order_of, &Block::corner);
  sweep(0.4, [&](std::span<Block> some) { find_signs(probe, some); });
  for (const auto step : {link_block, list_cells}) {
    sweep(0.05, [&](std::span<Block> some) {
      for (Block& block : some) step(block, blocks, orders);
    });
  }

  int64_t vertices = 0, quads = 0, corners = 0;
  for (Block& block : blocks) {
    block.first_vertex = std::exchange(vertices, vertices + block.vertex_count);
    block.first_quad = std::exchange(quads, quads + block.quad_count);
    corners += block.quad_corners;
  }
  if (corners != 4 * quads) return nullptr;
  if (std::max(vertices, 2 * quads) > INT32_MAX)
    throw std::length_error("the mesh would have too many faces; use a larger cell");
  auto mesh = std::make_shared<mesh::Triangles>();
  // Clearing new memory takes as long as the rest of a simple shape's work, so two threads share it.
  parallel_for(2, 1, [&](int64_t which, int64_t) {
    which == 0 ? mesh->vertices.resize(vertices) : mesh->faces.resize(2 * quads);
  });
  sweep(0.4, [&](std::span<Block> some) {
    place_vertices(probe, some, lattice.origin, lattice.cell, mesh->vertices);
  });
  std::atomic<bool> closed = true;
  sweep(0.1, [&](std::span<Block> some) {
    for (const Block& block : some) {
      if (!write_faces(block, mesh->vertices, mesh->faces)) closed = false;
    }
  });
  return closed ? mesh : nullptr;
}

}  // namespace

Estimate estimate(const Field& field, const Lattice& lattice) {
  const Probe probe = make_probe(field, lattice);
  auto [blocks, weight] = descend(probe, lattice, 512);
  parallel_for(std::ssize(blocks), kBlocksPerTask, [&, all = std::span(blocks)](int64_t begin, int64_t end) {
    find_signs(probe, all.subspan(begin, end - begin));
  });
  int crossings = 0;  // of the seven edges in eight that lie within a block
  for (const Block& block : blocks) {
    for (int a = 0; a < kSide; ++a) {
      for (int b = 0; b < kSide; ++b) {
        const unsigned row = block.signs[a][b];
        crossings += std::popcount((row ^ row >> 1) & 0x7F) +
                     std::popcount(row ^ block.signs[a][std::max(b - 1, 0)]) +
                     std::popcount(row ^ block.signs[std::max(a - 1, 0)][b]);
      }
    }
  }
  // There are about as many vertices as quads.
  constexpr size_t kPerQuad = sizeof(SurfaceCell) + 3 * sizeof(double) + 6 * sizeof(uint32_t);
  const double quads = weight * crossings * kSide / (kSide - 1);
  return {2 * quads, quads * kPerQuad +
                         weight * static_cast<double>(blocks.size() * (sizeof(Block) + sizeof(uint64_t)))};
}

std::shared_ptr<mesh::Triangles> triangulate(const Field& field, const Lattice& lattice,
                                             const std::function<void(double)>& report) {
  Probe probe = make_probe(field, lattice);
  if (auto mesh = attempt(probe, lattice, report)) return mesh;
  // The Lipschitz bound of a user's formula may have been too low.
  probe.lipschitz = kInfinity;
  if (auto mesh = attempt(probe, lattice, report)) return mesh;
  throw std::domain_error(
      "the shape reaches past its own bounds, so its mesh would be open; give to_mesh bounds=");
}

}  // namespace shadecast::sdf::meshing
