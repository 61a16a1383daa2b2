#include "autoscaler/provider_error.h"

#include "gtest/gtest.h"
#include "model/error_kinds.h"
#include "model/status_macros.h"

namespace autoscaler {
namespace {

TEST(ProviderError, KeepsItsKindUnderAddedContext) {
  const absl::Status error = WithContext(ProviderError(ErrorKind::kQuota, "too many"), "zone a");
  EXPECT_EQ(KindOf(error), ErrorKind::kQuota);
  EXPECT_EQ(error.message(), "zone a: too many");
}

TEST(ProviderError, ATimeOutHasAnUnknownOutcome) {
  EXPECT_EQ(KindOf(absl::DeadlineExceededError("late")), ErrorKind::kOutcomeUnknown);
}

TEST(ProviderError, OnlyAnUnknownOutcomeIsMadeDefinite) {
  EXPECT_EQ(AsDefiniteFailure(absl::DeadlineExceededError("late")),
            ProviderError(ErrorKind::kTransient, "late"));
  EXPECT_EQ(KindOf(AsDefiniteFailure(ProviderError(ErrorKind::kQuota, ""))), ErrorKind::kQuota);
  EXPECT_TRUE(AsDefiniteFailure(absl::OkStatus()).ok());
}

}  // namespace
}  // namespace autoscaler
