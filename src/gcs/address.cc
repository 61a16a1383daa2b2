#include "gcs/address.h"

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace autoscaler::gcs {
namespace {

constexpr int kDefaultGcsPort = 6379;

int GcsPort(const Value& config) {
  for (const std::string& value : HeadStartFlag(config, "--port")) {
    if (int port = 0; absl::SimpleAtoi(value, &port)) return port;
  }
  return kDefaultGcsPort;
}

}  // namespace

std::vector<std::string> HeadStartFlag(const Value& config, absl::string_view flag) {
  std::vector<std::string> values;
  for (const std::string& command : config["head_start_ray_commands"].AsStrings()) {
    bool in_ray_start = false;
    absl::string_view previous;
    for (const absl::string_view word :
         absl::StrSplit(command, absl::ByAnyChar(" \t\n=\"'\\;&"), absl::SkipEmpty())) {
      in_ray_start = in_ray_start || (word == "start" && absl::EndsWith(previous, "ray"));
      if (in_ray_start && previous == flag) values.emplace_back(word);
      previous = word;
    }
  }
  return values;
}

std::string AddressOf(const Instance& head, const Value& config) {
  if (!head.Tag(tag::kGcsAddress).empty()) return std::string(head.Tag(tag::kGcsAddress));
  const absl::string_view ip = head.InternalIp();
  if (ip.empty()) return "";
  return absl::StrContains(ip, ':') ? absl::StrCat("[", ip, "]:", GcsPort(config))
                                    : absl::StrCat(ip, ":", GcsPort(config));
}

}  // namespace autoscaler::gcs
