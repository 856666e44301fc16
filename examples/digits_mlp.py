"""A small network learns the digits on four workers, one of which dies on the way."""

import torch
from sklearn.datasets import load_digits

import firstk.torch

torch.manual_seed(0)
pixels, digits = load_digits(return_X_y=True)
x, y = torch.tensor(pixels / 16, dtype=torch.float32), torch.tensor(digits)
dataset = torch.utils.data.TensorDataset(x[:1500], y[:1500])
model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 10))
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)

with firstk.Cluster(workers=4, straggle="dead:workers=1,from=50") as cluster:
    loss_fn = torch.nn.CrossEntropyLoss()
    coded = firstk.torch.DataParallel(model, loss_fn, dataset, cluster=cluster, batch_size=128)
    for _ in range(300):
        optimizer.zero_grad()
        loss = coded.backward()
        optimizer.step()

accuracy = (model(x[1500:]).argmax(dim=1) == y[1500:]).float().mean()
print(f"loss {loss:.4f}, held-out accuracy {accuracy:.3f}")
