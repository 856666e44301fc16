#include "worker/transfer/all_reduce.h"

#include <gtest/gtest.h>

#include <cstring>
#include <deque>

#include "lib/base/random.h"

namespace firstk::test {
namespace {

/// Ranks whose segments arrive in any order, and are read only then: a sender that changed its
/// numbers too early gives a wrong sum.
class Ranks {
 public:
  Ranks(const AllReduceMethod& method, std::size_t count, std::size_t group_size) {
    const std::vector<std::size_t> groups =
        form_groups(std::vector<std::string>(count), group_size);
    for (std::size_t rank = 0; rank < count; ++rank) {
      ranks_.emplace_back(method, groups, rank, [this, rank](std::size_t to, Segment segment) {
        on_the_way_.push_back({rank, to, std::move(segment)});
      });
    }
  }

  testing::AssertionResult sum(std::size_t length, Random& random) {
    std::vector<long double> expected(length);
    for (const std::size_t rank : random.permutation(ranks_.size())) {
      const Buffer values(length * sizeof(double));
      for (std::size_t i = 0; i < length; ++i)
        expected[i] += values.as<double>()[i] = random.uniform();
      ranks_[rank].start(values);
      deliver(random.below(20), random);
    }
    deliver(SIZE_MAX, random);
    const std::span<const double> first = ranks_[0].sum();
    for (const AllReduce& rank : ranks_) {
      if (!rank.done()) return testing::AssertionFailure() << "a rank hangs";
      if (length > 0 && std::memcmp(rank.sum().data(), first.data(), first.size_bytes()) != 0) {
        return testing::AssertionFailure() << "the bits differ";
      }
    }
    for (std::size_t i = 0; i < length; ++i) {
      if (std::abs(first[i] - expected[i]) > 1e-12)
        return testing::AssertionFailure() << "at " << i;
    }
    return testing::AssertionSuccess();
  }

 private:
  struct Letter {
    std::size_t from;
    std::size_t to;
    Segment segment;
  };

  void deliver(std::size_t most, Random& random) {
    for (; most > 0 && !on_the_way_.empty(); --most) {
      std::swap(on_the_way_[random.below(on_the_way_.size())], on_the_way_.back());
      Letter letter = std::move(on_the_way_.back());
      on_the_way_.pop_back();
      const std::span<const double> values = letter.segment.values.as<double>();
      letter.segment.values = Bytes::adopt(std::vector(values.begin(), values.end()));
      ranks_[letter.to].on_segment(letter.from, std::move(letter.segment));
    }
  }

  std::deque<AllReduce> ranks_;
  std::vector<Letter> on_the_way_;
};

TEST(AllReduce, GivesTheSameRightBitsOnOneToSixtyFourRanks) {
  Random random{1};
  for (const AllReduceMethod& method : allreduce_methods()) {
    for (std::size_t count = 1; count <= 64; ++count) {
      Ranks ranks(method, count, random.below(7));
      for (const std::size_t length : {random.below(3), random.below(4000)}) {
        ASSERT_TRUE(ranks.sum(length, random)) << method.name << " " << count << " " << length;
      }
    }
  }
}

TEST(AllReduce, SumsVectorsOfManySlabs) {
  Random random{2};
  for (const AllReduceMethod& method : allreduce_methods()) {
    EXPECT_TRUE(Ranks(method, 2, 1).sum(300'007, random)) << method.name;
    EXPECT_TRUE(Ranks(method, 7, 2).sum(270'001, random)) << method.name;
  }
}

void receive(const Transfer& in, const std::vector<std::uint64_t>& theirs,
             std::vector<std::uint64_t>& ours) {
  for (std::size_t i = in.entries.begin; i < in.entries.end; ++i)
    ours[i] = theirs[i] + (in.adds ? ours[i] : 0);
}

// Runs each rank's steps as far as its mail allows.
void play(const std::vector<std::vector<AllReduceStep>>& steps,
          std::vector<std::vector<std::uint64_t>>& values) {
  const std::size_t count = steps.size();
  std::map<std::tuple<std::size_t, std::size_t, std::uint64_t>, std::vector<std::uint64_t>> mail;
  std::vector<std::size_t> next(count);
  for (bool moved = true; std::exchange(moved, false);) {
    for (std::size_t rank = 0; rank < count; ++rank) {
      if (next[rank] == steps[rank].size()) continue;
      const AllReduceStep& step = steps[rank][next[rank]];
      for (const Transfer& out : step.sends) {
        moved |= mail.try_emplace({rank, out.rank, out.tag}, values[rank]).second;
      }
      const auto has_come = [&](const Transfer& in) {
        return mail.contains({in.rank, rank, in.tag});
      };
      if (!std::ranges::all_of(step.receives, has_come)) continue;
      for (const Transfer& in : step.receives) {
        receive(in, mail[{in.rank, rank, in.tag}], values[rank]);
      }
      ++next[rank];
      moved = true;
    }
  }
}

// With chunks of one entry every step of every ring carries something, which the executor's
// vectors would have to be huge for.
TEST(AllReduce, StepsAddEveryRankExactlyOnce) {
  for (const AllReduceMethod& method : allreduce_methods()) {
    for (std::size_t count = 1; count <= 64; ++count) {
      const std::vector<std::size_t> groups =
          form_groups(std::vector<std::string>(count), count % 5);
      const std::size_t length = count + 3;
      std::vector<std::vector<AllReduceStep>> steps;
      std::vector<std::vector<std::uint64_t>> values;
      for (std::size_t rank = 0; rank < count; ++rank) {
        steps.push_back(method.steps({groups, rank, length}));
        values.emplace_back(length, std::uint64_t{1} << rank);
      }
      play(steps, values);
      const std::vector<std::uint64_t> all(length, UINT64_MAX >> (64 - count));
      ASSERT_EQ(values, std::vector(count, all)) << method.name << " " << count;
    }
  }
}

TEST(AllReduce, GroupsByHostUnlessGivenASize) {
  const std::vector<std::string> hosts{"a", "a", "a", "b", "c", "c", "c"};
  EXPECT_EQ(form_groups(hosts, 0), (std::vector<std::size_t>{3, 1, 3}));
  EXPECT_EQ(form_groups(hosts, 2), (std::vector<std::size_t>{2, 2, 2, 1}));
}

}  // namespace
}  // namespace firstk::test
