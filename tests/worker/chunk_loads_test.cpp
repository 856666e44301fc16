#include "worker/transfer/chunk_loads.h"

#include <gtest/gtest.h>

#include "lib/wire/packing.h"
#include "tests/support/station.h"

namespace firstk::test {
namespace {

/// A peer that answers only when it is told to.
class RowHolder final : public Station, public PeerLinks::Channel {
 public:
  explicit RowHolder(WorkerId id) : Station(id, "key"), Channel(links, rows_channel) {}

  void on_parcel(WorkerId /*from*/, Parcel::Content content, Time /*now*/) override {
    request = std::get<RowsRequest>(content);
  }

  std::optional<RowsRequest> request;
};

class ChunkLoadsTest : public testing::Test, private Outbox {
 protected:
  /// Orders one row, and leaves the reader silent until the substitute has been asked.
  void SetUp() override {
    Load order{.header = {.block = dense_block(0, 1, std::vector<double>{})},
               .runs = {{0, 0, 1, reader.peer, substitute.peer}},
               .receiver = own.peer,
               .patience = 100,
               .reading_seconds = 1000};
    loads.load(std::move(order), start);
    run_until({&own, &reader}, [&] { return reader.request.has_value(); });
    loads.on_time(start + 100);
    run_until({&own, &substitute}, [&] { return substitute.request.has_value(); });
  }

  Time start = steady_time();
  Station own{0, "key"};
  RowHolder reader{1};
  RowHolder substitute{2};
  MasterLink master{*this};
  InputReader files{master};
  PanelStore store;
  ChunkLoads loads{own.links, files, store, master};

 private:
  void send(LinkId /*link*/, const Message& /*message*/, Topic /*topic*/) override {}
  void withdraw(LinkId /*link*/, Topic /*topic*/) override {}
  void trust(LinkId /*link*/) override {}
  void close(LinkId /*link*/) override {}
};

TEST_F(ChunkLoadsTest, ASubstituteHasTimeToReadAndItsRowsAreUsed) {
  EXPECT_FALSE(reader.request.value_or(RowsRequest{}).is_for_substitute);
  const RowsRequest request = substitute.request.value_or(RowsRequest{});
  EXPECT_TRUE(request.is_for_substitute);
  EXPECT_EQ(loads.on_time(start + 1000), start + 100 + 100 + 1000);
  substitute.links.introduce(request.receiver);
  const Block row = dense_block(1, 1, std::vector{7.0});
  substitute.send(0, RowsCopy{request.ticket, Examples{row}});
  run_until({&own, &substitute}, [&] { return store.find(0, 0) != nullptr; });
  EXPECT_EQ(store.find(0, 0)->pieces[0].block.values.as<double>()[0], 7);
}

TEST_F(ChunkLoadsTest, ASilentSubstituteIsGivenUpToo) {
  EXPECT_EQ(loads.on_time(start + 2000), never);
}

// Rows under an earlier encoding would have the wrong labels.
TEST(Substitute, ServesNoRowsUntilItHasTheirNotes) {
  SectionStore store;
  const RowsRequest request{.encoding = 5, .is_for_substitute = true};
  EXPECT_FALSE(store.serves(request));
  store.learn({0, 1, pack(SectionIndex{})});
  store.learn({0, 4, pack(Encoding{})});
  EXPECT_FALSE(store.serves(request));
  store.learn({0, 5, pack(Encoding{})});
  EXPECT_TRUE(store.serves(request));
  EXPECT_FALSE(store.serves({.encoding = 5}));
}

}  // namespace
}  // namespace firstk::test
