"""A `torch.nn.Module` as a model. Only `adoption` can be imported without PyTorch."""
