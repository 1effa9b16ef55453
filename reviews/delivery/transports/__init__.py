from reviews.delivery.transports.base import Transport
from reviews.delivery.transports.webhook import Webhook
from reviews.models import Destination

COMMAND = "command"
TRANSPORTS: dict[str, Transport] = {transport.type: transport for transport in (Webhook(),)}


def transport_of(destination: Destination) -> Transport:
    return TRANSPORTS[destination.type]
