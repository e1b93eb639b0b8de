--- !<tag:barectf.org,2020/3/config>
trace:
  environment:
    board: test
  type:
    $include: [stdint.yaml, stdreal.yaml, stdmisc.yaml]
    native-byte-order: little-endian
    uuid: auto
    clock-types:
      ticks:
        frequency: 32768
        offset: {seconds: 1700000000, cycles: 5}
        $c-type: uint64_t
    data-stream-types:
      board:
        $is-default: true
        $default-clock-type-name: ticks
        $features:
          event-record:
            type-id-field-type: {class: uint, size: 3, alignment: 1}
            timestamp-field-type: {class: uint, size: 13, alignment: 1}
        packet-context-field-type-extra-members:
          - core: uint8
        event-record-common-context-field-type:
          class: struct
          members:
            - task: {field-type: {class: uint, size: 5, alignment: 1}}
        event-record-types:
          bits:
            payload-field-type:
              class: struct
              members:
                - narrow: {field-type: {class: sint, size: 7, alignment: 1}}
                - wide:
                    field-type: {class: uint, size: 59, alignment: 1, preferred-display-base: hex}
                - state:
                    field-type:
                      class: uenum
                      size: 2
                      alignment: 1
                      mappings: {idle: [0], busy: [[1, 2]]}
                - aligned: uint32
                - single: float
                - real: double
          lists:
            log-level: 4
            specific-context-field-type:
              class: struct
              members:
                - origin: string
            payload-field-type:
              class: struct
              members:
                - fixed: {field-type: {class: static-array, length: 2, element-field-type: int16}}
                - counted: {field-type: {class: dynamic-array, element-field-type: string}}
