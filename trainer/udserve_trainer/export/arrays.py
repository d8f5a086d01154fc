"""PyTorch's weights as arrays."""

from torch import Tensor, nn

from udserve.building.graph import Array, Weights


def array(tensor: Tensor) -> Array:
    return tensor.detach().cpu().numpy()


def arrays_of(module: nn.Module) -> Weights:
    return Weights({name: array(tensor) for name, tensor in module.state_dict().items()})


def weights_of(layer: nn.Module) -> tuple[Array, Array]:
    return array(layer.get_parameter("weight")).T, array(layer.get_parameter("bias"))
