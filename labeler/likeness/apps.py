from django.apps import AppConfig


class LikenessConfig(AppConfig):
    name = "labeler.likeness"

    def ready(self) -> None:
        from labeler.review.grid_orders import GridOrder, register_order

        register_order(GridOrder.ODDEST, "labeler.likeness.order_grid.oddest_first")
        register_order(GridOrder.ALIKE, "labeler.likeness.order_grid.alike_together")
