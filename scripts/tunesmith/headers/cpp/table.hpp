#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "csv.hpp"
#include "files.hpp"

namespace tunesmith {

/// What tuning on this machine has found. Any thread may call it.
class TuningTable {
 public:
  using WorkGroup = std::array<std::size_t, 3>;  // all 0: the driver chooses

  /// The kernel's name and version, the size, and the device's type, vendor, architecture, name,
  /// driver and platform.
  using Case = std::array<std::string, 9>;

  struct Winner {
    std::string parameters;
    std::uint64_t nanoseconds, local_memory;
  };

  std::optional<WorkGroup> work_group(const std::string& id) const {
    return find(work_groups_, id);
  }
  std::optional<Winner> winner(const Case& which) const { return find(winners_, which); }

  void set_work_group(const std::string& id, const WorkGroup& local) {
    const std::lock_guard<std::mutex> lock(mutex_);
    work_groups_[id] = local;
    ++revision_;
  }

  void set_winner(const Case& which, const Winner& best) {
    const std::lock_guard<std::mutex> lock(mutex_);
    winners_[which] = best;
    ++revision_;
  }

  void remove_winner(const Case& which) {
    const std::lock_guard<std::mutex> lock(mutex_);
    revision_ += winners_.erase(which);
  }

  std::size_t size() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    return work_groups_.size() + winners_.size();
  }

  /// Changes whenever the table does.
  std::uint64_t revision() const { return revision_; }

  /// Adds the rows of either kind of file. If one is malformed it throws TableError and adds none.
  void load(const std::filesystem::path& path) {
    const std::optional<std::string> text = detail::read_file(path, most_bytes);
    if (!text) throw Error(path.string() + ": is no readable file of at most 64 MiB");
    parse(*text, path.string());
  }

  void parse(std::string_view text, const std::string& file_name) {
    detail::CsvReader reader(text, file_name);
    std::map<std::string, WorkGroup> work_groups;
    std::map<Case, Winner> winners;
    const Row first = after_titles(reader);
    if (heads_winners(first)) {
      winners = read_winners(reader, first);
    } else {
      work_groups = read_work_groups(reader, first);
    }
    const std::lock_guard<std::mutex> lock(mutex_);
    for (auto& [id, local] : work_groups) work_groups_[id] = local;
    for (auto& [which, best] : winners) winners_[which] = best;
    ++revision_;
  }

  /// In the form of Arm Compute Library's acl_tuner.csv.
  std::string work_groups_csv() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::string text = "lws\n";
    for (const auto& [id, local] : work_groups_) {
      using std::to_string;
      text +=
          detail::csv_row({id, to_string(local[0]), to_string(local[1]), to_string(local[2])}, ';');
    }
    return text;
  }

  std::string winners_csv() const {
    const std::lock_guard<std::mutex> lock(mutex_);
    std::string text = detail::csv_row({std::begin(winner_columns), std::end(winner_columns)}, ',');
    for (const auto& [which, best] : winners_) {
      Row row{format_version};
      row.insert(row.end(), which.begin(), which.end());
      row.insert(row.end(), {best.parameters, std::to_string(best.nanoseconds),
                             std::to_string(best.local_memory)});
      text += detail::csv_row(row, ',');
    }
    return text;
  }

  void save_work_groups(const std::filesystem::path& path) const { save(path, work_groups_csv()); }
  void save_winners(const std::filesystem::path& path) const { save(path, winners_csv()); }

 private:
  using Row = std::vector<std::string>;

  static constexpr std::size_t most_bytes = std::size_t{64} << 20;
  static constexpr const char* row_form = "expected a row of the form `id;x;y;z`";
  static constexpr const char* format_version = "1";
  static constexpr const char* winner_columns[] = {
      "tunesmith_winners", "kernel", "version", "size",     "type",       "vendor",
      "architecture",      "name",   "driver",  "platform", "parameters", "time_ns",
      "local_memory"};

  template <class Key, class Item>
  std::optional<Item> find(const std::map<Key, Item>& items, const Key& key) const {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto found = items.find(key);
    return found == items.end() ? std::nullopt : std::optional<Item>(found->second);
  }

  static void save(const std::filesystem::path& path, const std::string& text) {
    if (!detail::replace_file(path, text)) throw Error(path.string() + ": cannot be written");
  }

  static std::size_t column(const Row& header, std::string_view name) {
    std::size_t index = 0;
    while (index < header.size() && !detail::equal_but_for_case(header[index], name)) ++index;
    return index;
  }

  static bool heads_winners(const Row& row) { return column(row, winner_columns[0]) < row.size(); }

  static bool heads_work_groups(const Row& row) {
    return row.size() <= 2 && (column(row, "lws") == 0 || column(row, "lws wbsm") == 0);
  }

  /// The header, or else the first row of a file that has none.
  static Row after_titles(detail::CsvReader& reader) {
    const auto is_number = [](const std::string& field) {
      return !field.empty() && field.find_first_not_of("+-.0123456789") == std::string::npos;
    };
    std::optional<detail::CsvReader> last_title, short_row;
    for (Row row = reader.next(); !row.empty(); row = reader.next()) {
      if (heads_winners(row) || heads_work_groups(row)) return row;
      const bool has_number = std::any_of(row.begin() + 1, row.end(), is_number);
      if (has_number && row.size() >= 4) {
        if (short_row) short_row->fail(row_form);  // it would be a title only above a header
        return row;
      }
      (has_number && !short_row ? short_row : last_title) = reader;
    }
    if (short_row || last_title) (short_row ? short_row : last_title)->fail(row_form);
    return {};
  }

  static std::map<std::string, WorkGroup> read_work_groups(detail::CsvReader& reader, Row row) {
    std::map<std::string, WorkGroup> table;
    for (; !row.empty(); row = reader.next()) {
      if (heads_work_groups(row)) continue;
      if (row.size() < 4 || row[0].empty()) reader.fail(row_form);
      const auto extent = [&](std::size_t i) {
        const std::uint64_t value = reader.number(row[i], "a work-group size");
        if (value > UINT32_MAX) reader.fail("the work-group size " + row[i] + " is too large");
        return static_cast<std::size_t>(value);
      };
      table.emplace(row[0], WorkGroup{extent(1), extent(2), extent(3)});  // the first one wins
    }
    return table;
  }

  static std::map<Case, Winner> read_winners(detail::CsvReader& reader, const Row& header) {
    std::vector<std::size_t> places;
    for (const char* name : winner_columns) {
      places.push_back(column(header, name));
      if (places.back() == header.size()) reader.fail(std::string("lacks the column ") + name);
    }
    std::map<Case, Winner> table;
    for (Row row = reader.next(); !row.empty(); row = reader.next()) {
      if (row == header) continue;  // files that were joined
      if (row.size() > header.size()) reader.fail("has more fields than the header");
      row.resize(header.size());
      const auto field = [&](std::size_t i) -> const std::string& { return row[places[i]]; };
      if (reader.number(field(0), "the format version") != 1) {
        reader.fail("has format version " + field(0) + "; these headers read version 1");
      }
      Case which;
      for (std::size_t i = 0; i < which.size(); ++i) which[i] = field(i + 1);
      table.emplace(which, Winner{field(10), reader.number(field(11), "time_ns"),
                                  reader.number(field(12), "local_memory")});
    }
    return table;
  }

  mutable std::mutex mutex_;
  std::map<std::string, WorkGroup> work_groups_;
  std::map<Case, Winner> winners_;
  std::atomic<std::uint64_t> revision_{0};
};

}  // namespace tunesmith
