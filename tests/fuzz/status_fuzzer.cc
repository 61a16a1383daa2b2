#include "status/status_json.h"
#include "status/status_text.h"
#include "status/why.h"
#include "support/json.h"
#include "tests/fuzz/fuzzing.h"

// Whatever the status file holds, `status` and `why` can print it.
void autoscaler::Fuzz(absl::string_view text) {
  const absl::StatusOr<Value> file = ParseJson(text);
  if (!file.ok()) return;
  const status::Status read = status::StatusFromValue(*file);
  status::ToValue(read);
  status::StatusText(read, read.updated_at);
  status::WhyText(read, "");
}
