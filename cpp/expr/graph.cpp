#include "expr/graph.h"

#include <pthread.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <vector>

namespace shadecast::expr {
namespace {

uint64_t mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 32);
}

uint64_t bits(double value) { return std::bit_cast<uint64_t>(value); }

// Every live node, chained by hash. A count reaches zero only under the mutex, so a lookup can never revive
// a node that another thread is freeing.
class NodeTable {
 public:
  static NodeTable& instance() {
    static NodeTable* table = [] {
      const auto unlock = [] { table->mutex_.unlock(); };
      pthread_atfork([] { table->mutex_.lock(); }, unlock, unlock);
      return new NodeTable;  // never destroyed: expressions may outlive static destructors
    }();
    return *table;
  }

  Node* acquire(Node& prototype) {
    const std::scoped_lock lock(mutex_);
    for (Node* node = bucket(prototype.hash); node != nullptr; node = node->next) {
      if (node->hash == prototype.hash && node->op == prototype.op && node->operands == prototype.operands &&
          bits(node->value) == bits(prototype.value) && node->callee == prototype.callee &&
          (!node->name || *node->name == *prototype.name)) {
        node->references.fetch_add(1, std::memory_order_relaxed);
        return node;
      }
    }
    if (size_ == buckets_.size()) grow();
    Node* node = new Node{prototype.op,    prototype.varying, prototype.parametric, prototype.depth,
                          prototype.hash,  prototype.value,   prototype.operands,   std::move(prototype.name),
                          prototype.callee};
    for (int i = 0; i < arity(node->op); ++i) ++node->operands[i]->references;
    link(node);
    ++size_;
    return node;
  }

  // Frees through a list rather than by recursion: a graph may be a million nodes deep.
  void release(Node* root) {
    std::vector<std::shared_ptr<const Function>> callees;  // may hold expressions, so they outlast the lock
    const std::scoped_lock lock(mutex_);
    Node* doomed = nullptr;
    const auto drop = [&](Node* node) {
      if (--node->references > 0) return;
      Node** link = &bucket(node->hash);
      while (*link != node) link = &(*link)->next;
      *link = std::exchange(node->next, doomed);
      doomed = node;
      --size_;
    };
    drop(root);
    while (doomed != nullptr) {
      const std::unique_ptr<Node> node(std::exchange(doomed, doomed->next));
      if (node->callee) callees.push_back(std::move(node->callee));
      for (int i = 0; i < arity(node->op); ++i) drop(node->operands[i]);
    }
  }

 private:
  Node*& bucket(uint64_t hash) { return buckets_[hash & (buckets_.size() - 1)]; }

  void link(Node* node) { node->next = std::exchange(bucket(node->hash), node); }

  void grow() {
    for (Node* node : std::exchange(buckets_, std::vector<Node*>(2 * buckets_.size()))) {
      while (node != nullptr) link(std::exchange(node, node->next));
    }
  }

  std::mutex mutex_;
  std::vector<Node*> buckets_ = std::vector<Node*>(1024);
  size_t size_ = 0;
};

Node leaf(Op op, double value, std::unique_ptr<std::string> name = nullptr) {
  uint64_t hash = mix(static_cast<uint64_t>(op), mix(bits(value) >> 32, bits(value)));
  if (name) hash = mix(hash, std::hash<std::string>{}(*name));
  return {op, op == Op::kInput, op == Op::kParameter, 0, hash, value, {}, std::move(name)};
}

}  // namespace

Expr::Expr(Node&& prototype) : node_(NodeTable::instance().acquire(prototype)) {}

Expr::Expr(double constant) : Expr(leaf(Op::kConstant, constant)) {}

Expr Expr::input(int index) { return Expr(leaf(Op::kInput, index)); }

Expr Expr::parameter(const std::string& name, double default_value) {
  return Expr(leaf(Op::kParameter, default_value, std::make_unique<std::string>(name)));
}

Expr Expr::function(std::shared_ptr<const Function> callee) {
  return Expr(Node{
      Op::kFunction, true, false, 0, static_cast<uint64_t>(Op::kFunction), 0, {}, {}, std::move(callee)});
}

Expr Expr::verbatim(Op op, const Expr& a, const Expr& b, const Expr& c) {
  Node prototype;
  prototype.op = op;
  prototype.hash = static_cast<uint64_t>(op);
  const std::array operands = {a.node_, b.node_, c.node_};
  for (int i = 0; i < arity(op); ++i) {
    prototype.operands[i] = operands[i];
    prototype.varying |= operands[i]->varying;
    prototype.parametric |= operands[i]->parametric;
    prototype.depth = std::max(prototype.depth, operands[i]->depth + 1);
    prototype.hash = mix(prototype.hash, operands[i]->hash);
  }
  return Expr(std::move(prototype));
}

Expr::~Expr() {
  if (node_ == nullptr) return;
  uint32_t count = node_->references.load(std::memory_order_relaxed);
  while (count > 1) {
    if (node_->references.compare_exchange_weak(count, count - 1, std::memory_order_release)) return;
  }
  NodeTable::instance().release(node_);
}

}  // namespace shadecast::expr
