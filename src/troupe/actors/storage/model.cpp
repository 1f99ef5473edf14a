#include <troupe/actors/storage/model.hpp>

#include <troupe/actors/storage/arrivals.hpp>

namespace troupe {

const char* name_of(DiskPath path) {
  return path == DiskPath::page_cache ? "page_cache" : path == DiskPath::direct ? "direct" : "gpudirect";
}

Tensor Model::at(const std::string& name, Duration timeout) const { return arrivals_->at(name, timeout); }

LoadReport Model::wait(Duration timeout) const { return arrivals_->wait(timeout); }

Tensors Model::tensors(Duration timeout) const { return arrivals_->tensors(timeout); }

ModelContents Model::contents(Duration timeout) const { return arrivals_->contents(timeout); }

LoadProgress Model::progress() const { return arrivals_->progress(); }

void Model::cancel() const { arrivals_->cancel(); }

void Model::unload() const { arrivals_->unload(); }

detail::storage::Starter Model::starter(const std::optional<std::string>& name) const {
  return [arrivals = arrivals_, name](const std::shared_ptr<detail::Call>& call) { arrivals->await(call, name); };
}

std::function<LoadReport()> Model::reporter() const {
  return [arrivals = arrivals_] { return arrivals->report(); };
}

}  // namespace troupe
