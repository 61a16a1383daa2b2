#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "autoscaler/provider.h"

namespace autoscaler::local {

struct HostEntry {
  Tags tags;
  bool in_use = false;

  bool operator==(const HostEntry&) const = default;
};

// By host id.
using HostTable = std::map<std::string, HostEntry>;

// Records which listed hosts are in use. It uses Ray's own state file, path and lock, so that
// either autoscaler can take over from the other.
//
// The head's file is authoritative, and other machines reach it over SSH. They also keep a copy,
// which is used while the head has no file or does not answer.
class HostTableStore {
 public:
  explicit HostTableStore(const ProviderContext& context);

  // Changes the table atomically, and gives the result. `change` may be called more than once.
  absl::StatusOr<HostTable> Update(const std::function<void(HostTable&)>& change,
                                   absl::Time deadline);
  absl::StatusOr<HostTable> Read(absl::Time deadline);

 private:
  absl::StatusOr<HostTable> UpdateHere(const std::function<void(HostTable&)>& change) const;
  absl::StatusOr<HostTable> UpdateOnHead(const HostTable& copy,
                                         const std::function<void(HostTable&)>& change,
                                         absl::Time deadline);
  // Writes `wanted` if the head's file holds `expected`, and gives what it holds afterwards.
  absl::StatusOr<std::string> SwapOnHead(const std::string& expected, const std::string& wanted,
                                         absl::Time deadline) const;
  absl::StatusOr<HostTable> Parse(const std::string& text, const std::string& where) const;

  const ProviderContext context_;
  const std::string head_;
  std::mutex mutex_;
  // The head's file as last read. If it is still current, a swap takes one round trip, not two.
  std::string last_seen_on_head_;
  // After a failed login the head is skipped until then, to avoid one timeout after another.
  bool has_warned_of_copy_ = false;
  absl::Time head_is_silent_until_ = absl::InfinitePast();
};

}  // namespace autoscaler::local
