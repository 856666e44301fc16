#include "master/report/coding_timer.h"

#include "lib/base/flop_count.h"
#include "lib/matrix/product.h"

namespace firstk {
namespace {

class TimedDecoder final : public Decoder {
 public:
  TimedDecoder(CodingTimer& timer, Decoder& decoder) : timer_(timer), decoder_(decoder) {}

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override {
    return decoder_.fits(unit, result);
  }

  void accept(const Unit& unit, Result result) override {
    const Time start = timer_.start();
    counted_flops += product_flops(result.block.entries(), 1);
    decoder_.accept(unit, std::move(result));
    timer_.stop(Payload::result, start);
  }

  bool decode(std::size_t stripe) override {
    const Time start = timer_.start();
    const bool accurate = decoder_.decode(stripe);
    timer_.stop(Payload::result, start);
    return accurate;
  }

 private:
  CodingTimer& timer_;
  Decoder& decoder_;
};

}  // namespace

Time CodingTimer::start() const {
  counted_flops = 0;
  return runtime_.now();
}

void CodingTimer::stop(Payload payload, Time start) {
  runtime_.charge(payload, counted_flops);
  recorder_.coded(payload, runtime_.now() - start);
}

void CodingTimer::watch(DataRequest& request) {
  request.make_panel = [this, make = std::move(request.make_panel)](const Unit& unit,
                                                                    std::size_t piece) {
    const Time begun = start();
    Panel panel = make(unit, piece);
    stop(Payload::data, begun);
    return panel;
  };
}

std::unique_ptr<Decoder> CodingTimer::watch(RoundRequest& task) {
  if (task.operand_of) {
    task.operand_of = [this, make = std::move(task.operand_of)](std::size_t symbol) {
      const Time begun = start();
      Block operand = make(symbol);
      stop(Payload::operand, begun);
      return operand;
    };
  }
  auto decoder = std::make_unique<TimedDecoder>(*this, *task.decoder);
  task.decoder = decoder.get();
  return decoder;
}

}  // namespace firstk
