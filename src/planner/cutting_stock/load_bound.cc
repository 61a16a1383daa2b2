#include "planner/cutting_stock/load_bound.h"

#include <algorithm>
#include <optional>

#include "planner/cutting_stock/simplex.h"

namespace autoscaler::planner {
namespace {

// If the simplex is cut short, its dual prices still give a valid ceiling, only a looser one.
constexpr int64_t kStepsPerBound = 200'000;

// A column for each choice. A row for each resource, in shares of the room, and one for each choice
// that runs out, or meets a quota, before the room does.
struct LoadProgram {
  LoadProgram(const Room& room, const std::vector<Choice>& choices) {
    for (const Choice& choice : choices) AddColumn(room, choice);
  }

  void AddColumn(const Room& room, const Choice& choice) {
    std::vector<Simplex::Entry>& column = columns.emplace_back();
    const int64_t capacity = room.Capacity(*choice.needs);
    const int64_t most = most_units.emplace_back(std::min(choice.count, capacity));
    for (const Need& need : *choice.needs) {
      if (need.is_quota) continue;
      if (need.dimension >= std::ssize(row_of_dimension)) {
        row_of_dimension.resize(need.dimension + 1);
      }
      std::optional<size_t>& row = row_of_dimension[need.dimension];
      if (!row) row = AddRow(1);
      const auto whole = static_cast<double>(room.Left(need.dimension));
      column.push_back({*row, static_cast<double>(need.ticks) / whole});
    }
    if (most < capacity || std::ranges::any_of(*choice.needs, &Need::is_quota)) {
      column.push_back({AddRow(static_cast<double>(most)), 1});
    }
  }

  size_t AddRow(double bound) {
    rows.push_back({.bound = bound});
    return rows.size() - 1;
  }

  std::vector<Simplex::Row> rows;
  std::vector<std::optional<size_t>> row_of_dimension;
  // By choice.
  std::vector<std::vector<Simplex::Entry>> columns;
  std::vector<int64_t> most_units;
};

}  // namespace

LoadBound BoundLoads(const Room& room, const std::vector<Choice>& choices, Effort& effort) {
  const LoadProgram program(room, choices);
  Simplex simplex(program.rows);
  for (size_t i = 0; i < choices.size(); ++i) {
    simplex.AddColumn(-choices[i].value, program.columns[i]);
  }
  effort.Spend(program.rows.size() * program.rows.size() / 4 + 100 * choices.size());
  simplex.Optimize(effort, effort.spent() + kStepsPerBound);

  LoadBound bound;
  // By row: the dual price of the room's whole amount of a resource. Other rows stay at zero.
  std::vector<double> prices(program.rows.size());
  for (const std::optional<size_t>& row : program.row_of_dimension) {
    if (!row) continue;
    prices[*row] = std::max(-simplex.duals()[*row], 0.0);
    bound.ceiling += prices[*row];
  }
  const std::vector<double> units = simplex.ColumnValues();
  for (size_t i = 0; i < choices.size(); ++i) {
    RatedChoice rated{choices[i], choices[i].value};
    rated.count = program.most_units[i];
    for (const auto& [row, share] : program.columns[i]) rated.profit -= prices[row] * share;
    bound.ceiling += std::max(rated.profit, 0.0) * static_cast<double>(rated.count);
    const auto whole =
        static_cast<int64_t>(std::min(units[i] + 1e-6, static_cast<double>(rated.count)));
    if (whole > 0) AddPortion(bound.rounded, rated.item, whole);
    bound.choices.push_back(rated);
  }
  return bound;
}

}  // namespace autoscaler::planner
