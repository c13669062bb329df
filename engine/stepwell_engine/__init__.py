"""The transition rules, the store, and the operations that join them."""
