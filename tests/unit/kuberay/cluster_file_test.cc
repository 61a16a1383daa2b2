#include "providers/kuberay/cluster_file.h"

#include <gmock/gmock.h>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "support/json.h"

namespace autoscaler::kuberay {
namespace {

using testing::AllOf;

using testing::HasSubstr;

// A RayCluster with one worker group, "g", which has these fields, container and Pod.
Value Manifest(absl::string_view fields, absl::string_view resources = R"({"limits": {"cpu": 1}})",
               absl::string_view pod_fields = "") {
  return ParseJson(absl::StrCat(
                       R"({"kind": "RayCluster", "metadata": {"name": "demo"}, "spec": {
          "enableInTreeAutoscaling": true,
          "headGroupSpec": {"resources": {"CPU": "0"}, "template": {"spec": {"containers": [{}]}}},
          "workerGroupSpecs": [{"groupName": "g", "template": {"spec": {)",
                       pod_fields, R"("containers": [{"resources": )", resources, "}]}}",
                       fields.empty() ? "" : ",", fields, "}]}}"))
      .value();
}

std::string Lines(const std::vector<Finding>& findings) {
  std::string lines;
  for (const Finding& finding : findings) {
    absl::StrAppend(&lines, absl::StrJoin(finding.path, "/"), ": ", finding.message, "\n");
  }
  return lines;
}

Value TreeOf(const Value& manifest) {
  Findings findings;
  Value tree = ToClusterFile(manifest, findings);
  EXPECT_EQ(Lines(findings.errors), "");
  return tree;
}

Findings FindingsOf(const Value& manifest) {
  Findings findings;
  ToClusterFile(manifest, findings);
  return findings;
}

Value TypeOf(const Value& manifest) { return TreeOf(manifest)["available_node_types"]["g"]; }
std::string ResourcesOf(const Value& manifest) { return ToJson(TypeOf(manifest)["resources"]); }
std::string ErrorOf(const Value& manifest) { return Lines(FindingsOf(manifest).errors); }

TEST(ClusterFile, HasTheDefaultsOfTheCrdAndOfRay) {
  const Value tree = TreeOf(Manifest(""));
  EXPECT_EQ(tree["cluster_name"], "demo");
  EXPECT_EQ(tree["head_node_type"], "headgroup");
  EXPECT_EQ(tree["idle_timeout_minutes"].AsDouble(), 1);
  EXPECT_EQ(tree["upscaling_speed"], 1000);
  EXPECT_EQ(tree["available_node_types"]["g"]["min_workers"], 0);
  EXPECT_EQ(tree["available_node_types"]["g"]["max_workers"], 2147483647);
}

TEST(ClusterFile, CountsReplicasAndNotHosts) {
  Value manifest = Manifest(R"("minReplicas": 1, "maxReplicas": 3, "numOfHosts": 4,
                               "priority": -2, "idleTimeoutSeconds": 10, "labels": {"a": "b"})");
  manifest.Edit("spec").Set("autoscalerOptions", Value::Map{{"upscalingMode", "Conservative"},
                                                            {"idleTimeoutSeconds", 30}});
  const Value type = TypeOf(manifest);
  EXPECT_EQ(type["min_workers"], 1);
  EXPECT_EQ(type["max_workers"], 3);
  EXPECT_EQ(type["hosts_per_replica"], 4);
  EXPECT_EQ(type["priority"], -2);
  EXPECT_EQ(type["idle_timeout_s"], 10);
  EXPECT_EQ(type["labels"]["a"], "b");
  EXPECT_EQ(TreeOf(manifest)["max_workers"], 3);
  EXPECT_EQ(TreeOf(manifest)["upscaling_speed"], 1);
  EXPECT_EQ(TreeOf(manifest)["idle_timeout_minutes"].AsDouble(), 0.5);
}

TEST(ClusterFile, SuspensionLeavesNoRoom) {
  Value whole = Manifest(R"("minReplicas": 1)");
  whole.Edit("spec").Set("suspend", true);
  Value idle = Manifest(R"("minReplicas": 1)");
  idle.Edit("spec").Set("idleSuspend", true);
  for (const Value& manifest : {whole, idle, Manifest(R"("minReplicas": 1, "suspend": true)")}) {
    EXPECT_EQ(TypeOf(manifest)["min_workers"], 0);
    EXPECT_EQ(TypeOf(manifest)["max_workers"], 0);
  }
}

TEST(ClusterFile, TakesEachResourceFromTheFirstPlaceThatHasIt) {
  const char* container = R"({"limits": {"cpu": "1500m", "amd.com/gpu": 0},
                              "requests": {"cpu": 1, "memory": "1Ki", "nvidia.com/gpu": "2"}})";
  const std::string params =
      R"("rayStartParams": {"num-cpus": "5", "resources": "\"{\\\"A\\\": 0.4}\""})";
  EXPECT_EQ(ResourcesOf(Manifest("", container)), R"({"CPU":2,"GPU":2,"memory":1024})");
  EXPECT_EQ(ResourcesOf(Manifest(params, container)), R"({"A":0.4,"CPU":5,"GPU":2,"memory":1024})");
  EXPECT_EQ(ResourcesOf(Manifest(params + R"(, "resources": {"CPU": "7", "B": "1k"})", container)),
            R"({"CPU":7,"B":1000,"GPU":2,"memory":1024})");
}

TEST(ClusterFile, ReadsAContainersAcceleratorsAsTheOperatorDoes) {
  const auto with = [](absl::string_view limits, absl::string_view fields = "") {
    return ResourcesOf(Manifest(fields, absl::StrCat(R"({"limits": {"cpu": 1, )", limits, "}}")));
  };
  EXPECT_EQ(with(R"("nvidia.com/mig-3g.40gb": 2)"), R"({"CPU":1,"GPU":2})");
  EXPECT_EQ(with(R"("nvidia.com/mig-3g.40gb": 2, "nvidia.com/mig-1g.5gb": 3)"),
            R"({"CPU":1,"GPU":3})");
  EXPECT_EQ(with(R"("nvidia.com/mig-1g.5gb.me": 2, "nvidia.com/mig-g.5gb": 1)"), R"({"CPU":1})");
  EXPECT_EQ(with(R"("aws.amazon.com/neuron": 2)"), R"({"CPU":1})");
  EXPECT_EQ(with(R"("google.com/tpu": 4, "aws.amazon.com/neuroncore": 2)"),
            R"({"CPU":1,"neuron_cores":2})");
  EXPECT_EQ(with(R"("aws.amazon.com/neuroncore": 2)", R"("resources": {"neuron_cores": "1"})"),
            R"({"neuron_cores":1,"CPU":1})");
  EXPECT_EQ(ResourcesOf(Manifest("", R"({"limits": {"cpu": 0}, "requests": {"cpu": 3}})")),
            R"({"CPU":3})");
}

TEST(ClusterFile, ReadsAGroupsResourcesInAnyLetterCase) {
  EXPECT_EQ(ResourcesOf(Manifest(R"("resources": {"cpu": "8", "Gpu": "2", "MEMORY": "1Ki",
                                                 "tpu": "4"})")),
            R"({"CPU":8,"GPU":2,"memory":1024,"tpu":4})");
  EXPECT_EQ(ResourcesOf(Manifest(R"("resources": {"nvidia.com/gpu": "2"})")),
            R"({"GPU":2,"CPU":1})");
}

TEST(ClusterFile, WarnsOfResourcesThatTheOperatorOrRayWouldNotTake) {
  const Value manifest = Manifest(R"("rayStartParams": {"num-cpus": "1"},
      "resources": {"cpu": "500m", "CPU": "2", "A": "500m", "B": "2000m"})");
  EXPECT_EQ(ResourcesOf(manifest), R"({"CPU":1,"A":1,"B":2})");
  EXPECT_THAT(FindingsOf(manifest).warnings, testing::SizeIs(3));
  EXPECT_THAT(Lines(FindingsOf(manifest).warnings),
              AllOf(HasSubstr("resources/CPU: is a second entry for CPU"),
                    HasSubstr("resources/A: is a fraction"),
                    HasSubstr("rayStartParams/num-cpus: the operator refuses this")));
}

TEST(ClusterFile, KnowsALabelRefWhoseNodeLabelThePodPins) {
  const std::string refs = R"("labelRefs": [
      {"name": "zone", "valueFrom": {"nodeRef": {"fieldPath": "metadata.labels['k8s/zone']"}}},
      {"valueFrom": {"nodeRef": {"fieldPath": "metadata.labels['pool']"}}},
      {"valueFrom": {"nodeRef": {"fieldPath": "metadata.labels['rack']"}}}])";
  const Value manifest = Manifest(refs, R"({"limits": {"cpu": 1}})", R"(
      "nodeSelector": {"k8s/zone": "b"},
      "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {
        "nodeSelectorTerms": [
          {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["p"]},
                                {"key": "rack", "operator": "In", "values": ["1"]}]},
          {"matchExpressions": [{"key": "pool", "operator": "In", "values": ["p"]}]}]}}},)");
  EXPECT_EQ(ToJson(TypeOf(manifest)["labels"]), R"({"zone":"b","pool":"p"})");
  EXPECT_THAT(Lines(FindingsOf(manifest).warnings),
              HasSubstr(R"(labelRefs/[2]: work that selects a value of "rack")"));
  EXPECT_THAT(ErrorOf(Manifest(refs + R"(, "labels": {"zone": "a"})")),
              HasSubstr(R"(labelRefs/[0]: the group already has the label "zone")"));
  EXPECT_THAT(ErrorOf(Manifest(R"("labelRefs": [{"name": "a"}])")),
              HasSubstr("nodeRef/fieldPath: must name a label"));
}

TEST(ClusterFile, WarnsOfWhatItDoesNotActOn) {
  Value manifest = Manifest(R"("maxReplica": 3, "scaleStrategy": {"scaleGate": [], "rate": 1})");
  manifest.Edit("metadata").Edit("annotations").Set("ray.io/ippr", "{}");
  Value& spec = manifest.Edit("spec");
  spec.Set("autoscalerOptions", *ParseJson(R"({"noDriverTimeoutSeconds": 5, "env": [
      {"name": "AUTOSCALER_METRIC_PORT"}, {"name": "AUTOSCALER_UPDATE_INTERVAL_S"},
      {"name": "AUTOSCALER_NOTIFY_WEBHOOK"}]})"));
  spec.Edit("idleTerminationOptions").Set("timeout", 5);
  spec.Edit("gcsFaultToleranceOptions").Set("activePassiveHeadOptions", Value::Map());
  const Findings findings = FindingsOf(manifest);
  EXPECT_THAT(findings.warnings, testing::SizeIs(8));
  for (const char* line :
       {"[0]/maxReplica: is not a field", "scaleStrategy/rate: is not a field",
        "ray.io/ippr: has no effect", "noDriverTimeoutSeconds: is not a field",
        "env/[1]: AUTOSCALER_UPDATE_INTERVAL_S has no effect", "timeout: is not a field",
        "no effect without timeoutSeconds", "no effect while the cluster has a standby head"}) {
    EXPECT_THAT(Lines(findings.warnings), HasSubstr(line));
  }
}

TEST(ClusterFile, GivesOnlyTheFirstHostTheTpuHeadResource) {
  const auto tpu = [](absl::string_view accelerator) {
    return Manifest("", R"({"limits": {"cpu": 1, "google.com/tpu": 4}})",
                    absl::StrCat(R"("nodeSelector": {"cloud.google.com/gke-tpu-topology": "2x2x2",
                                    "cloud.google.com/gke-tpu-accelerator": ")",
                                 accelerator, "\"},"));
  };
  EXPECT_EQ(ResourcesOf(tpu("tpu-v4-podslice")), R"({"CPU":1,"TPU":4})");
  EXPECT_EQ(TypeOf(tpu("tpu-v4-podslice"))["first_host_resources"]["TPU-v4-16-head"], 1);
  EXPECT_EQ(TypeOf(tpu("tpu-v6e-slice"))["first_host_resources"]["TPU-v6e-8-head"], 1);
  EXPECT_THAT(Lines(FindingsOf(tpu("tpu-v99")).warnings), HasSubstr("tpu-v99"));
}

TEST(ClusterFile, CpuWorkLaunchesAcceleratorsOnlyIfAnAnnotationSaysSo) {
  Value manifest = Manifest(R"("numOfHosts": 1)");
  EXPECT_FALSE(TypeOf(manifest)["launch_for_cpu_work"].AsBool());
  manifest.Edit("metadata").Edit("annotations").Set("autoscaler/launch-for-cpu-work", "true");
  EXPECT_TRUE(TypeOf(manifest)["launch_for_cpu_work"].AsBool());
  manifest.Edit("metadata").Edit("annotations").Set("autoscaler/launch-for-cpu-work", "yes");
  EXPECT_THAT(ErrorOf(manifest), HasSubstr(R"(must be "true" or "false")"));
}

TEST(ClusterFile, ReadsConsolidationFromAnnotations) {
  Value manifest = Manifest(R"("numOfHosts": 1)");
  manifest.Edit("metadata")
      .Set("annotations", Value::Map{{"autoscaler/consolidation", "move"},
                                     {"autoscaler/max-node-age-minutes", "60"},
                                     {"autoscaler/protected-actors", R"({"names": ["cache-*"]})"}});
  EXPECT_EQ(TypeOf(manifest)["consolidation"].AsString(), "move");
  EXPECT_EQ(TypeOf(manifest)["max_node_age_minutes"].AsDouble(), 60);
  EXPECT_EQ(TreeOf(manifest)["protected_actors"]["names"].AsStrings().at(0), "cache-*");
  manifest.Edit("metadata").Edit("annotations").Set("autoscaler/protected-actors", "cache-*");
  EXPECT_THAT(ErrorOf(manifest), HasSubstr("must be JSON with names"));
  manifest.Edit("metadata").Edit("annotations").Set("autoscaler/consolidation", "Move");
  EXPECT_THAT(ErrorOf(manifest), HasSubstr("must be none, wind_down or move"));
}

TEST(ClusterFile, ReadsPricesFromAnnotations) {
  Value manifest = Manifest(R"("numOfHosts": 4)");
  manifest.Edit("metadata")
      .Set("annotations", Value::Map{{"autoscaler/price-per-hour", "1.5"},
                                     {"autoscaler/max-price-per-hour", "20"},
                                     {"autoscaler/boot-timeout-seconds", "90"},
                                     {"autoscaler/prize", "1"}});
  EXPECT_EQ(TypeOf(manifest)["price_per_hour"].AsDouble(), 6);
  EXPECT_EQ(TypeOf(manifest)["boot_timeout_s"].AsDouble(), 90);
  EXPECT_EQ(TreeOf(manifest)["max_price_per_hour"].AsDouble(), 20);
  EXPECT_THAT(Lines(FindingsOf(manifest).warnings), HasSubstr("autoscaler/prize"));
  manifest.Edit("metadata").Edit("annotations").Set("autoscaler/price-per-hour", "1,5");
  EXPECT_THAT(ErrorOf(manifest), HasSubstr("autoscaler/price-per-hour: \"1,5\" is not"));
}

TEST(ClusterFile, ListsEveryProblemWithItsPlace) {
  EXPECT_THAT(ErrorOf(Manifest(R"("minReplicas": 3, "maxReplicas": 2, "numOfHosts": "2",
                          "rayStartParams": {"num-gpus": 1, "resources": "{\"A\": 1}"})",
                               R"({"limits": {"memory": "4GB"}})")),
              AllOf(HasSubstr("spec/workerGroupSpecs/[0]/minReplicas: 3 is above maxReplicas"),
                    HasSubstr("[0]/numOfHosts: must be a whole number"),
                    HasSubstr("[0]/rayStartParams/num-gpus: must be a string"),
                    HasSubstr("[0]/rayStartParams/resources: must be quoted JSON"),
                    HasSubstr("[0]/resources/limits/memory: \"4GB\" is not a quantity"),
                    HasSubstr("[0]: says nothing of its CPUs")));
}

TEST(ClusterFile, RefusesTwoGroupsOfOneName) {
  Value manifest = Manifest("");
  Value& groups = manifest.Edit("spec").Edit("workerGroupSpecs");
  groups.Append(groups.AsList()[0]);
  EXPECT_THAT(ErrorOf(manifest), HasSubstr("[1]/groupName: \"g\" is taken"));
}

}  // namespace
}  // namespace autoscaler::kuberay
