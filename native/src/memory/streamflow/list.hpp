#pragma once

namespace headrace::detail::streamflow {

/// A list through its items' own `previous` and `next`.
template <class Item>
class List {
 public:
  [[nodiscard]] Item* front() const noexcept { return front_; }

  void push_front(Item& item) noexcept { link(nullptr, item, front_); }
  void push_back(Item& item) noexcept { link(back_, item, nullptr); }

  void remove(Item& item) noexcept {
    (item.previous != nullptr ? item.previous->next : front_) = item.next;
    (item.next != nullptr ? item.next->previous : back_) = item.previous;
  }

  /// Null if the list is empty.
  Item* pop_front() noexcept {
    Item* item = front_;
    if (item != nullptr) remove(*item);
    return item;
  }

 private:
  void link(Item* previous, Item& item, Item* next) noexcept {
    item.previous = previous;
    item.next = next;
    (previous != nullptr ? previous->next : front_) = &item;
    (next != nullptr ? next->previous : back_) = &item;
  }

  Item* front_ = nullptr;
  Item* back_ = nullptr;
};

}  // namespace headrace::detail::streamflow
