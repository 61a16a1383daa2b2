#include "planner/cutting_stock/simplex.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace autoscaler::planner {

Simplex::Simplex(const std::vector<Row>& rows)
    : size_(rows.size()), direction_(size_), inverse_(size_ * size_) {
  for (size_t row = 0; row < size_; ++row) {
    entries_.push_back({row, 1});
    columns_.push_back({rows[row].slack_cost, row, row + 1, true});
    basis_.push_back(row);
    values_.push_back(rows[row].bound);
    duals_.push_back(rows[row].slack_cost);
    inverse_[row * size_ + row] = 1;
  }
}

void Simplex::AddColumn(double cost, std::span<const Entry> entries) {
  columns_.push_back({cost, entries_.size(), entries_.size() + entries.size(), false});
  entries_.insert(entries_.end(), entries.begin(), entries.end());
}

std::span<const Simplex::Entry> Simplex::EntriesOf(const Column& column) const {
  return {entries_.data() + column.begin, column.end - column.begin};
}

// Zero where the difference is within rounding error.
double Simplex::ReducedCost(const Column& column) const {
  double worth = 0;
  double magnitude = 0;
  for (const Entry& entry : EntriesOf(column)) {
    const double term = duals_[entry.row] * entry.coefficient;
    worth += term;
    magnitude += std::abs(term);
  }
  const double reduced = column.cost - worth;
  return std::abs(reduced) > 1e-9 * (magnitude + 1) ? reduced : 0;
}

void Simplex::ListImproving() {
  improving_.clear();
  for (size_t column = 0; column < columns_.size(); ++column) {
    if (!columns_[column].is_basic && ReducedCost(columns_[column]) < 0) {
      improving_.push_back(column);
    }
  }
}

void Simplex::Optimize(Effort& effort, int64_t until) {
  while (effort.spent() < until) {
    ListImproving();
    effort.Spend(2 * entries_.size());
    bool moved = false;
    // Works through the short list before it looks at every column again.
    while (!improving_.empty() && effort.spent() < until) {
      effort.Spend(12 * improving_.size());
      double steepest = 0;
      size_t entering = 0;
      std::erase_if(improving_, [&](size_t column) {
        const double reduced = columns_[column].is_basic ? 0 : ReducedCost(columns_[column]);
        if (reduced < steepest) {
          steepest = reduced;
          entering = column;
        }
        return reduced >= 0;
      });
      if (steepest == 0) break;
      moved |= Enter(entering, effort);
      std::erase(improving_, entering);
    }
    if (!moved) return;
  }
}

// Brings the column into the basis. False if no row limits it.
bool Simplex::Enter(size_t entering, Effort& effort) {
  const size_t size = size_;
  double* const direction = direction_.data();
  std::ranges::fill(direction_, 0);
  for (const Entry& entry : EntriesOf(columns_[entering])) {
    const double* const column = &inverse_[entry.row * size];
    for (size_t i = 0; i < size; ++i) direction[i] += entry.coefficient * column[i];
  }
  size_t leaving = size;
  double step = std::numeric_limits<double>::infinity();
  for (size_t i = 0; i < size; ++i) {
    if (direction[i] < 1e-9) continue;
    const double ratio = values_[i] / direction[i];
    if (ratio < step || (ratio == step && direction[i] > direction[leaving])) {
      step = ratio;
      leaving = i;
    }
  }
  effort.Spend(12 * size);
  if (leaving == size) return false;

  const double reduced = ReducedCost(columns_[entering]);
  const double pivot = direction[leaving];
  for (size_t row = 0; row < size; ++row) {
    double* const column = &inverse_[row * size];
    if (std::abs(column[leaving]) < 1e-14) continue;
    const double factor = column[leaving] / pivot;
    for (size_t i = 0; i < size; ++i) column[i] -= factor * direction[i];
    column[leaving] = factor;
    duals_[row] += reduced * factor;
    effort.Spend(size);
  }
  for (size_t i = 0; i < size; ++i) values_[i] = std::max(values_[i] - step * direction[i], 0.0);
  values_[leaving] = step;
  columns_[basis_[leaving]].is_basic = false;
  columns_[entering].is_basic = true;
  basis_[leaving] = entering;
  return true;
}

double Simplex::Objective() const {
  double objective = 0;
  for (size_t i = 0; i < size_; ++i) objective += columns_[basis_[i]].cost * values_[i];
  return objective;
}

std::vector<double> Simplex::ColumnValues() const {
  std::vector<double> solution(columns_.size() - size_);
  for (size_t i = 0; i < size_; ++i) {
    if (basis_[i] >= size_) solution[basis_[i] - size_] = values_[i];
  }
  return solution;
}

}  // namespace autoscaler::planner
