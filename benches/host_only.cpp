// A C++ file with no GPU code, as a project has that compiles everything with hipcc.
#include <algorithm>
#include <map>
#include <string>
#include <vector>

#ifdef WITH_RUNTIME
#include <hip/hip_runtime.h>
int device_count() {
  int count = 0;
  return hipGetDeviceCount(&count) == hipSuccess ? count : 0;
}
#endif

std::vector<std::string> most_frequent(const std::vector<std::string> &words, std::size_t count) {
  std::map<std::string, int> counts;
  for (const auto &word : words) ++counts[word];
  std::vector<std::string> ranked;
  for (const auto &entry : counts) ranked.push_back(entry.first);
  std::stable_sort(ranked.begin(), ranked.end(), [&](auto &one, auto &other) { return counts[one] > counts[other]; });
  ranked.resize(std::min(count, ranked.size()));
  return ranked;
}
