#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "planner/cutting_stock/effort.h"

namespace autoscaler::planner {

// Minimises c.x subject to A x + s = b with x, s >= 0, where the slacks s have costs too. Columns
// can be added between solves. It keeps a dense inverse, which suits a few hundred rows.
class Simplex {
 public:
  struct Row {
    double bound = 0;
    double slack_cost = 0;
  };
  struct Entry {
    size_t row = 0;
    double coefficient = 0;
  };

  explicit Simplex(const std::vector<Row>& rows);

  void AddColumn(double cost, std::span<const Entry> entries);
  // Pivots until no column improves the solution or `effort` has spent `until` steps. The solution
  // is feasible either way.
  void Optimize(Effort& effort, int64_t until);

  double Objective() const;
  // By row: the change in the objective per unit added to the row's bound.
  const std::vector<double>& duals() const { return duals_; }
  // Of the added columns, in their order.
  std::vector<double> ColumnValues() const;

 private:
  struct Column {
    double cost = 0;
    size_t begin = 0;
    size_t end = 0;
    bool is_basic = false;
  };

  std::span<const Entry> EntriesOf(const Column& column) const;
  double ReducedCost(const Column& column) const;
  void ListImproving();
  bool Enter(size_t entering, Effort& effort);

  size_t size_;
  // The slacks come first.
  std::vector<Column> columns_;
  std::vector<Entry> entries_;
  // By position in the basis.
  std::vector<size_t> basis_;
  std::vector<double> values_;
  std::vector<double> direction_;
  // Column by column.
  std::vector<double> inverse_;
  std::vector<double> duals_;
  std::vector<size_t> improving_;
};

}  // namespace autoscaler::planner
