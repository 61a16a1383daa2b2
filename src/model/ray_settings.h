#pragma once

namespace autoscaler {

// Shell text for before `ray start`. It leaves a variable that the user has set.
//
// A raylet reports at most 100 scheduling classes, of which each remote function is one, and the
// work of the others would launch nothing. -1 lifts the limit.
inline constexpr char kExportRayDefaults[] =
    "export RAY_max_resource_shapes_per_load_report="
    "\"${RAY_max_resource_shapes_per_load_report:--1}\"; ";

}  // namespace autoscaler
