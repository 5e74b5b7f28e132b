#include "paddle/fluid/training/training_modes.h"

#include <algorithm>
#include <map>

namespace scull::training {
namespace {

// From this release on, exporting sets use_global_stats wherever it sets is_test.
constexpr int64_t kFirstToExportGlobalStats = 2'000'000;

constexpr const char* kStatisticSlots[] = {"Mean", "Variance"};

bool Drops(const Node& node) { return node.type == "dropout" || node.type == "rnn"; }

void SetInferenceModes(Block& block) {
  for (Node& node : block.nodes) {
    if (Drops(node) || node.type == "batch_norm") node.attributes.Set("is_test", true);
    if (node.attributes.Has("trainable_statistics"))
      node.attributes.Set("trainable_statistics", false);
    for (Block& body : node.blocks) SetInferenceModes(body);
  }
}

// Whether the model's author wanted stored statistics in training too.
bool PinsStatistics(const Node& node, int64_t version) {
  return node.attributes.Get("use_global_stats", false) &&
         (version < kFirstToExportGlobalStats || !node.attributes.Get("is_test", false));
}

// Layers may share their statistics. Each then goes on from the update of the one before.
class StatisticTracker {
 public:
  StatisticTracker(Graph& graph, const std::set<std::string>& frozen)
      : graph_(graph), frozen_(frozen) {}

  bool CanUpdate(const Node& node) const {
    return std::all_of(std::begin(kStatisticSlots), std::end(kStatisticSlots), [&](auto slot) {
      const ValueId origin = OriginOf(node.inputs.Single(slot));
      return origin != kNoValue && graph_.values[origin].constant.defined() &&
             !frozen_.contains(graph_.values[origin].name);
    });
  }

  void Update(Node& node) {
    for (const std::string slot : kStatisticSlots) {
      const ValueId origin = OriginOf(node.inputs.Single(slot));
      ValueId& latest = latest_.try_emplace(origin, origin).first->second;
      node.inputs.Set(slot, {&latest, 1});
      latest = node.outputs.Single(slot + "Out");
      if (latest == kNoValue) {
        const Value& value = graph_.values[origin];
        latest = graph_.Add({.name = value.name, .dtype = value.dtype, .shape = value.shape});
        node.outputs.Set(slot + "Out", {&latest, 1});
      }
      origins_[latest] = origin;
    }
  }

  std::vector<Statistic> Statistics() const {
    std::vector<Statistic> statistics;
    statistics.reserve(latest_.size());
    for (const auto& [parameter, updated] : latest_) statistics.push_back({parameter, updated});
    return statistics;
  }

 private:
  ValueId OriginOf(ValueId value) const {
    const auto found = origins_.find(value);
    return found != origins_.end() ? found->second : value;
  }

  Graph& graph_;
  const std::set<std::string>& frozen_;
  std::map<ValueId, ValueId> latest_;   // by parameter
  std::map<ValueId, ValueId> origins_;  // by update
};

}  // namespace

void SetInferenceModes(Graph& graph) { SetInferenceModes(graph.main); }

std::vector<Statistic> SetTrainingModes(Graph& graph, const TrainerOptions& options,
                                        const std::set<std::string>& frozen) {
  std::vector<Node*> norms;
  for (Node& node : graph.main.nodes) {
    if (options.train_batch_norm && node.type == "batch_norm" &&
        !PinsStatistics(node, graph.version)) {
      norms.push_back(&node);
    }
  }
  SetInferenceModes(graph);

  for (Node& node : graph.main.nodes) {
    if (options.train_dropout && Drops(node)) node.attributes.Set("is_test", false);
  }
  StatisticTracker tracker(graph, frozen);
  for (Node* norm : norms) {
    if (!tracker.CanUpdate(*norm)) continue;
    norm->attributes.Set("is_test", false);
    norm->attributes.Set("use_global_stats", false);
    tracker.Update(*norm);
  }
  return tracker.Statistics();
}

}  // namespace scull::training
