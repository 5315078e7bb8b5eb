FROM ros:jazzy-ros-base

# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
       libegl1 libgl1-mesa-dri python3-venv ros-jazzy-joy \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv --system-site-packages /opt/venv
ENV PATH=/opt/venv/bin:$PATH

WORKDIR /mhc
COPY . .
RUN bash -c ". /opt/ros/jazzy/setup.bash && docker/build.sh"

ENTRYPOINT ["/mhc/docker/entrypoint.sh"]
CMD ["ros2", "launch", "mhc_controller", "digit.launch.py"]
