#include "master/report/meter.h"

#include "lib/matrix/product.h"

namespace firstk {
namespace {

class MeteredDecoder final : public Decoder {
 public:
  MeteredDecoder(Meter& meter, Decoder& decoder) : meter_(meter), decoder_(decoder) {}

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override {
    return decoder_.fits(unit, result);
  }

  void accept(const Unit& unit, Result result) override {
    const Time start = meter_.now();
    const double flops = product_flops(result.block.entries(), 1);
    decoder_.accept(unit, std::move(result));
    meter_.count(Payload::result, start, flops);
  }

  bool decode(std::size_t stripe) override {
    const Time start = meter_.now();
    const double before = decoder_.flops();
    const bool accurate = decoder_.decode(stripe);
    meter_.count(Payload::result, start, decoder_.flops() - before);
    return accurate;
  }

 private:
  Meter& meter_;
  Decoder& decoder_;
};

}  // namespace

void Meter::count(Payload payload, Time start, double flops) {
  runtime_.charge(payload, flops);
  recorder_.coded(payload, now() - start);
}

void Meter::watch(DataRequest& request) {
  request.make_panel = [this, make = std::move(request.make_panel), sources = request.sources](
                           const Unit& unit, std::size_t piece) {
    const Time start = now();
    Panel panel = make(unit, piece);
    count(Payload::data, start, product_flops(panel.block.entries(), sources(unit)));
    return panel;
  };
}

std::unique_ptr<Decoder> Meter::watch(RoundTask& task) {
  if (task.coded) {
    task.coded->operand = [this, make = std::move(task.coded->operand),
                           sources = task.coded->sources](std::size_t role) {
      const Time start = now();
      Block operand = make(role);
      count(Payload::operand, start, product_flops(operand.entries(), sources));
      return operand;
    };
  }
  auto decoder = std::make_unique<MeteredDecoder>(*this, *task.decoder);
  task.decoder = decoder.get();
  return decoder;
}

}  // namespace firstk
